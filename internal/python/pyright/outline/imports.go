package outline

import (
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

// imports gives each name that the statement binds a part of its own, so that adding one leaves the others as they were.
func (b *builder) imports(s *syntax.Statement, kind Kind, at place) {
	for _, binding := range bindings(s) {
		d := b.newPart(kind, at)
		d.Binding = &binding
		d.Defines = []string{binding.Alias}
		d.Traits = Field
		d.hash(strconv.Itoa(binding.Level), strings.Join(binding.Module, "."))
		d.hash(binding.Name, binding.Alias, strconv.FormatBool(binding.renamed))
		switch {
		case slices.Equal(binding.Module, []string{"__future__"}):
			d.Traits |= FutureImport
		case at.path == "" && kind == Import:
			d.Traits |= OrderIndependent
		}
		if kind == LocalImport {
			d.Global = true
		}
		d.add()
	}
	// In a package's __init__, a relative import also binds the submodule that it reads, unless it reads a deeper one.
	if i := s.Imports()[0]; kind == Import && i.Level == 1 && len(i.Module) > 0 {
		d := b.newPart(Submodule, at)
		d.hash(i.Module[0], strconv.FormatBool(len(i.Module) == 1))
		d.Defines = i.Module[:1]
		if at.path == "" {
			d.Traits = OrderIndependent
		}
		d.add()
	}
}

// pinImports removes OrderIndependent from each import whose position may matter.
// That is one after a use of its name, one after code that may stop the flow, and one whose name is also bound in another way.
//
//	from fast import load
//	from slow import load    # the later one wins
func (o *Outline) pinImports() {
	fingerprints, pinned := map[string]string{}, map[string]bool{}
	for i := range o.Parts {
		if p := &o.Parts[i]; p.Global && p.Kind != LocalImport {
			for _, name := range p.Defines {
				pinned[name] = pinned[name] || fingerprints[name] != "" && fingerprints[name] != p.Fingerprint || !p.Is(OrderIndependent)
				fingerprints[name] = p.Fingerprint
			}
		}
	}
	blocked := fingerprints[AnyName] != ""
	for i := range o.Parts {
		p := &o.Parts[i]
		blocked = blocked || p.Is(MayStopFlow) || len(p.Calls) > 0
		if p.Is(OrderIndependent) && (blocked || pinned[p.Defines[0]] ||
			slices.ContainsFunc(o.Mentioning(p.Defines[0]), func(m Mention) bool { return int(m.Part) < i && !m.Is(Attribute) })) {
			p.Traits &^= OrderIndependent
		}
	}
}

func bindings(s *syntax.Statement) []Binding {
	return lists.Map(symbols.Imports(s), func(i symbols.Import) Binding {
		isTop := i.Member == "" && !i.HasAlias
		return Binding{Level: i.Level, Module: i.Module, Name: i.Member, Alias: i.Name, Top: isTop, renamed: i.HasAlias}
	})
}

// isTrackedPerFile reports whether pyright applies the names from this import to the whole file, whatever their scope.
func isTrackedPerFile(i syntax.Import) bool {
	return len(i.Module) == 1 &&
		slices.Contains([]string{"__future__", "dataclasses", "sys", "typing", "typing_extensions"}, i.Module[0])
}

// qualifiers returns the spellings of Final and ClassVar in a file.
func qualifiers(file *syntax.File) []string {
	names := []string{"Final", "ClassVar"}
	all := tokens(file.Tokens)
	for i, t := range all {
		if t.Is("as") && all.at(i-1).IsAny("Final", "ClassVar") {
			names = append(names, all.at(i+1).Identifier())
		}
	}
	return names
}
