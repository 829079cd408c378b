package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

const (
	generatedModules = 14
	generatedChains  = 12
)

// program is generated Python: chains of parts, spread over modules. A module imports only from those with
// lower numbers, since what pyright infers in a cycle depends on where it enters.
type program struct {
	units []unit
	// choices holds the option taken at each choice, and 1 for each switch that is on.
	choices map[string]int
}

// unit is a part in its place.
type unit struct {
	module           int
	name             string
	text, out, stub  string
	imports, exports string // a line for its module, and one for the facade of the module that it takes from
	from             int
}

var (
	choicePattern = regexp.MustCompile(`«[^»]*»`)
	indentPattern = regexp.MustCompile(`(?m)^ +`)
)

func oneOf[T any](r *rand.Rand, options []T) T { return options[r.IntN(len(options))] }

func moduleName(module int) string { return fmt.Sprintf("pkg%d.mod%d", module%3, module) }

func modulePath(module int) string { return strings.ReplaceAll(moduleName(module), ".", "/") + ".py" }

func newProgram(r *rand.Rand, withLibrary bool) program {
	p := program{choices: map[string]int{}}
	taking := func(parts []part, c cargo) part {
		return oneOf(r, slices.DeleteFunc(parts, func(candidate part) bool { return candidate.takes != c }))
	}
	for chain := range generatedChains {
		if withLibrary && chain%2 == 0 {
			parts := libraryParts()
			source := p.place(r, parts[0], chain, r.IntN(4), unit{})
			for _, sink := range parts[1:] {
				p.place(r, sink, chain, 4+r.IntN(generatedModules-4), source)
			}
			continue
		}
		current := oneOf(r, sourceParts())
		last := p.place(r, current, chain, r.IntN(4), unit{})
		for range 1 + r.IntN(4) {
			current = taking(linkParts(), current.gives)
			last = p.place(r, current, chain, min(last.module+r.IntN(4), generatedModules-2), last)
			if r.IntN(4) == 0 {
				p.place(r, taking(sinkParts(), current.gives), chain, last.module, last)
			}
		}
		p.place(r, taking(sinkParts(), current.gives), chain, last.module+1+r.IntN(generatedModules-1-last.module), last)
	}
	for _, u := range p.units {
		if u.stub != "" && r.IntN(8) == 0 {
			p.choices[fmt.Sprint("stub ", u.module)] = 1
		}
	}
	return p
}

// place adds a part to a module, and connects it to the unit that it takes from by a random kind of import.
func (p *program) place(r *rand.Rand, pt part, chain, module int, from unit) unit {
	u := unit{module: module, name: fmt.Sprintf("N%d_", len(p.units)), from: from.module}
	reference, local := from.name, "pass"
	if origin, facade := moduleName(from.module), fmt.Sprint("api", from.module); pt.takes != nothing && from.module != module {
		switch r.IntN(7) {
		case 0:
			u.imports = "from " + origin + " import " + from.name
		case 1:
			reference = "As" + u.name
			u.imports = "from .." + origin + " import " + from.name + " as " + reference
		case 2:
			u.imports, reference = "import "+origin, origin+"."+from.name
		case 3:
			u.imports, reference = "import "+origin+" as m"+u.name, "m"+u.name+"."+from.name
		case 4:
			u.imports = "from " + origin + " import *"
		case 5:
			u.imports, reference = "import "+facade, facade+".Re"+u.name
			u.exports = "from " + origin + " import " + from.name + " as Re" + u.name
		case 6:
			u.imports, u.exports = "from "+facade+" import "+from.name, "from "+origin+" import *"
		}
		if strings.Contains(pt.text, "$IMPORT") && !strings.HasSuffix(u.imports, "*") && r.IntN(2) == 0 {
			local, u.imports = u.imports, ""
		}
	}
	expand := strings.NewReplacer(
		"$IN", strings.ReplaceAll(from.out, "$N", reference), "$IMPORT", local, "$N", u.name, "$C", fmt.Sprint(chain),
		"$T", "«int¦str¦list[int]¦int | None»", "$V", "«1¦''¦[1]¦None»",
	).Replace
	u.text, u.stub, u.out = expand(pt.text), expand(pt.stub), strings.ReplaceAll(pt.out, "$C", fmt.Sprint(chain))
	p.units = append(p.units, u)
	return u
}

// edited returns the program with one random edit.
func (p program) edited(r *rand.Rand) program {
	p.choices = maps.Clone(p.choices)
	u := oneOf(r, p.units)
	flip := func(name string, of any) { p.choices[fmt.Sprint(name, " ", of)] ^= 1 }
	switch roll := r.IntN(24); {
	case roll < 5:
		flip([]string{"stub", "deleted", "all", "shifted", "preamble"}[roll], u.module)
	case roll < 8:
		flip([]string{"removed", "last", "unimported"}[roll-5], u.name)
	default:
		for !choicePattern.MatchString(u.text) || strings.Contains(u.text, "reveal_type") && r.IntN(3) > 0 {
			u = oneOf(r, p.units)
		}
		key, text := u.name, u.text
		if u.stub != "" && p.isOn("stub", u.module) {
			key, text = "stub of "+u.name, u.stub
		}
		if count := len(choicePattern.FindAllString(text, -1)); count > 0 {
			p.choices[fmt.Sprint(key, " ", r.IntN(count))]++
		}
	}
	// Damage is mended before long, or little would be left for types to flow through.
	for _, key := range slices.Sorted(maps.Keys(p.choices)) {
		if name, _, _ := strings.Cut(key, " "); (name == "deleted" || name == "all") && p.choices[key] == 1 && r.IntN(4) == 0 {
			p.choices[key] = 0
		}
	}
	return p
}

func (p program) isOn(name string, of any) bool { return p.choices[fmt.Sprint(name, " ", of)] == 1 }

// resolve takes one option of each choice in the text.
func (p program) resolve(key, text string) string {
	index := -1
	text = choicePattern.ReplaceAllStringFunc(text, func(choice string) string {
		index++
		options := strings.Split(strings.Trim(choice, "«»"), "¦")
		return options[p.choices[fmt.Sprint(key, " ", index)]%len(options)]
	})
	return indentPattern.ReplaceAllStringFunc(text, func(indent string) string { return strings.Repeat(indent, 4) }) + "\n\n"
}

// files returns the text of the program by path.
func (p program) files() map[string]string {
	files := map[string]string{}
	for _, u := range p.units {
		if u.exports != "" {
			files[fmt.Sprintf("api%d/__init__.py", u.from)] += u.exports + "\n"
		}
	}
	for module := range generatedModules {
		files[fmt.Sprintf("pkg%d/__init__.py", module%3)] = "\"\"\"A package.\"\"\"\n"
		if !p.isOn("deleted", module) {
			files[modulePath(module)] = p.source(module, false)
		}
		if p.isOn("stub", module) {
			files[modulePath(module)+"i"] = p.source(module, true)
		}
	}
	return files
}

func (p program) source(module int, asStub bool) string {
	var head, imports, body, tail string
	var public []string
	for i, u := range p.units {
		if u.module != module {
			continue
		}
		if u.imports != "" && !p.isOn("unimported", u.name) {
			imports += u.imports + "\n"
		}
		text := p.resolve(u.name, u.text)
		if asStub && u.stub != "" {
			text = p.resolve("stub of "+u.name, u.stub)
		}
		switch {
		case p.isOn("removed", u.name):
		case p.isOn("last", u.name):
			tail += text
		default:
			body += text
		}
		if i%3 > 0 {
			public = append(public, "'"+u.name+"'")
		}
	}
	if p.isOn("preamble", module) {
		head = []string{"from __future__ import annotations", "# type: ignore", "# pyright: strictListInference=true", "def isinstance(a, b): return a"}[module%4] + "\n"
	}
	if p.isOn("shifted", module) {
		head += "# Every line moves.\n\n"
	}
	for _, library := range [][2]string{
		{"abc.", "abc"}, {"dc.", "dataclasses as dc"}, {"enum.", "enum"}, {"gadgets.", "gadgets"}, {"sys.", "sys"}, {"t.", "typing as t"},
	} {
		if strings.Contains(body+tail, library[0]) {
			head += "import " + library[1] + "\n"
		}
	}
	if p.isOn("all", module) {
		tail += "__all__ = [" + strings.Join(public, ", ") + "]\n"
	}
	return head + imports + "\n" + body + tail
}
