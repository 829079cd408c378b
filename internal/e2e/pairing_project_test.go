package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// faultyProject is a generated package that is full of errors, many of them equal.
type faultyProject struct {
	folder    string
	functions []faultyFunction
	// headers holds the text above each module's imports.
	headers [len(faultyModules)]string
	// formats holds the settings with which ruff formats each module, if it does.
	formats [len(faultyModules)]string
}

type faultyFunction struct {
	name      string
	module    int
	variables [2]string
	steps     []faultyStep
	// wrapper is a block around the whole body, or empty.
	wrapper string
}

// faultyStep is a few lines with one error, unless they are guarded.
type faultyStep struct {
	fault    string
	variable int
	number   int
	guarded  bool
	wrapper  string
}

// faultyModules has a name that ruff objects to, which is a finding about the whole file.
var faultyModules = [...]string{"orders", "users", "BadName"}

const faultySettings = `[tool.pyright]
pythonVersion = "3.12"

[tool.ruff.lint]
select = ["E4", "E7", "F", "I", "N", "D104"]
`

// faultyImports are out of order, and one of them quotes the package's name in its error.
const faultyImports = `import sys
import os

import $FOLDER.absent
from $FOLDER import base

print(os, sys, base, $FOLDER.absent)
`

// faults are the errors that a step may have. $V is a variable that may be None, and $N the step's number.
var faults = []string{
	`$V.strip()`,
	`print($V.upper(), 'step $N', os.sep, sys.argv, sys.platform)`,
	`base.size($V)`,
	"text_$N: str = $V\nprint(text_$N)",
	`print({'key': $V[0], 'other': (1 + 2)})`,
	`print(f'{$V.title()} and ' 'more')`,
	`print(base.find($V).lower())`,
}

var wrappers = []string{"if flag:\n%s", "try:\n%sfinally:\n    pass\n", "for _ in sys.argv:\n%s", "with open(os.devnull):\n%s"}

func newFaultyProject(random *rand.Rand) faultyProject {
	p := faultyProject{folder: "shop"}
	for i := range 12 {
		f := faultyFunction{name: fmt.Sprint("task_", i), module: i % len(faultyModules), variables: [2]string{"head", "tail"}}
		for n := range 1 + random.IntN(4) {
			f.steps = append(f.steps, faultyStep{fault: oneOf(random, faults), variable: random.IntN(2), number: n, guarded: random.IntN(4) == 0})
		}
		p.functions = append(p.functions, f)
	}
	return p
}

func (p faultyProject) clone() faultyProject {
	p.functions = slices.Clone(p.functions)
	for i, f := range p.functions {
		p.functions[i].steps = slices.Clone(f.steps)
	}
	return p
}

// rearrange makes one edit that neither adds nor removes an error.
func (p *faultyProject) rearrange(random *rand.Rand) {
	i, module := random.IntN(len(p.functions)), random.IntN(len(faultyModules))
	f := &p.functions[i]
	switch random.IntN(9) {
	case 0:
		f.module = module
	case 1:
		j := random.IntN(len(p.functions))
		p.functions[i], p.functions[j] = p.functions[j], p.functions[i]
	case 2:
		p.folder = oneOf(random, []string{"store", "app/shop"})
	case 3:
		f.wrapper = oneOf(random, wrappers)
	case 4:
		f.steps[random.IntN(len(f.steps))].wrapper = oneOf(random, wrappers)
	case 5:
		p.formats[module] = fmt.Sprintf("line-length = %d", oneOf(random, []int{20, 40, 120}))
	case 6:
		p.headers[module] = oneOf(random, []string{"\"\"\"A docstring.\"\"\"\n\n", "# A comment.\n", "import os.path\n"})
	case 7:
		f.variables[0] = "first"
	case 8:
		f.name += "_renamed"
	}
}

// plant adds an error to a function, and returns that function's name. Most often it also mends or deletes an equal error.
func (p *faultyProject) plant(random *rand.Rand) string {
	source := &p.functions[random.IntN(len(p.functions))]
	model := random.IntN(len(source.steps))
	planted := source.steps[model]
	planted.guarded, planted.number = false, 9

	target := source
	if random.IntN(2) == 0 {
		target = &p.functions[random.IntN(len(p.functions))]
	}
	if target == source {
		planted.variable = 1 - planted.variable // the same expression would only have moved
	}
	switch random.IntN(3) {
	case 0:
		source.steps[model].guarded = true
	case 1:
		source.steps = slices.Delete(source.steps, model, model+1)
	}

	guarded := slices.IndexFunc(target.steps, func(s faultyStep) bool {
		return s.guarded && s.fault == planted.fault && s.variable == planted.variable
	})
	if guarded >= 0 {
		target.steps[guarded].guarded = false
	} else {
		target.steps = slices.Insert(target.steps, random.IntN(len(target.steps)+1), planted)
	}
	return target.name
}

// files renders the project. format runs ruff's formatter with some settings.
func (p faultyProject) files(format func(source, settings string) string) map[string]string {
	files := map[string]string{
		p.folder + "/__init__.py": "VERSION = 1\n",
		p.folder + "/base.py":     "def size(text: str) -> int:\n    return len(text)\n\n\ndef find[T](text: T) -> T:\n    return text\n",
	}
	for module, name := range faultyModules {
		source := p.headers[module] + strings.ReplaceAll(faultyImports, "$FOLDER", strings.ReplaceAll(p.folder, "/", "."))
		for _, f := range p.functions {
			if f.module == module {
				source += "\n\n" + f.text()
			}
		}
		if p.formats[module] != "" {
			source = format(source, p.formats[module])
		}
		files[p.folder+"/"+name+".py"] = source
	}
	return files
}

func (f faultyFunction) text() string {
	body := ""
	for _, s := range f.steps {
		variable := f.variables[s.variable]
		lines := strings.NewReplacer("$V", variable, "$N", fmt.Sprint(s.number)).Replace(s.fault) + "\n"
		if s.guarded {
			lines = wrapped("if "+variable+":\n%s", lines)
		}
		body += wrapped(s.wrapper, lines)
	}
	header := fmt.Sprintf("def %s(%s: str | None, %s: str | None, flag: bool) -> None:\n", f.name, f.variables[0], f.variables[1])
	return wrapped(header+"%s", wrapped(f.wrapper, body+"print(flag)\n"))
}

// wrapped puts lines, indented, in the place of the wrapper's %s.
func wrapped(wrapper, lines string) string {
	if wrapper == "" {
		return lines
	}
	return fmt.Sprintf(wrapper, "    "+strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n    ")+"\n")
}
