package outline

import (
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/python/syntax"
)

// imports gives each name that the statement binds a part of its own, so that adding one leaves the others as they were.
func (b *builder) imports(s *syntax.Statement, kind Kind, at place) {
	for _, binding := range bindings(s) {
		d := b.draft(kind, at)
		d.Binding, d.Defines, d.Traits = &binding, []string{binding.Alias}, Field
		d.note(strconv.Itoa(binding.Level), strings.Join(binding.Module, "."), binding.Name, binding.Alias, strconv.FormatBool(binding.renamed))
		switch {
		case slices.Equal(binding.Module, []string{"__future__"}):
			d.Traits |= FutureImport
		case at.path == "" && kind == Import:
			d.Traits |= OrderIndependent
		}
		if (binding.Name == "Type" || binding.Name == "type") && binding.Alias != binding.Name {
			d.objects = []ClassObject{{}} // under this name it would go unnoticed
		}
		if kind == LocalImport {
			d.Global = true
		}
		if slices.Contains(b.qualifiers, binding.Name) {
			b.qualifiers = append(b.qualifiers, binding.Alias)
		}
		d.add()
	}
	// In a package's __init__, a relative import also binds the submodule that it reads.
	if i := s.Imports()[0]; kind == Import && i.Level == 1 && len(i.Module) > 0 {
		d := b.draft(Submodule, at)
		d.note(i.Module[0])
		if d.Defines = i.Module[:1]; at.path == "" {
			d.Traits = OrderIndependent
		}
		d.add()
	}
}

// groundImports takes OrderIndependent from the imports whose place may matter: one after a use of its name or after code that
// may not go on, and one whose name is bound in another way too.
func (o *Outline) groundImports() {
	prints, grounded := map[string]string{}, map[string]bool{}
	for i := range o.Parts {
		if p := &o.Parts[i]; p.Global && p.Kind != LocalImport {
			for _, name := range p.Defines {
				grounded[name] = grounded[name] || prints[name] != "" && prints[name] != p.Fingerprint || !p.Is(OrderIndependent)
				prints[name] = p.Fingerprint
			}
		}
	}
	blocked := prints[AnyName] != ""
	for i := range o.Parts {
		p := &o.Parts[i]
		blocked = blocked || p.Is(MayStopFlow) || len(p.Calls) > 0
		if p.Is(OrderIndependent) && (blocked || grounded[p.Defines[0]] ||
			slices.ContainsFunc(o.Mentioning(p.Defines[0]), func(m Mention) bool { return int(m.Part) < i && !m.Is(Attribute) })) {
			p.Traits &^= OrderIndependent
		}
	}
}

func bindings(s *syntax.Statement) (list []Binding) {
	imports := s.Imports()
	_, bound := tokens(s.Tokens).cut("import")
	if bound.at(0).Is("(") {
		bound = bound[1 : len(bound)-1]
	}
	for i, item := range bound.items() {
		var binding Binding
		if s.Keyword == "import" {
			binding = Binding{Module: imports[i].Module, Alias: imports[i].Module[0], Top: true}
		} else {
			name := imports[0].Names[i]
			binding = Binding{Level: imports[0].Level, Module: imports[0].Module, Name: name, Alias: name}
		}
		if _, alias := item.cut("as"); len(alias) > 0 {
			binding.Alias, binding.Top, binding.renamed = alias[0].Identifier(), false, true
		}
		list = append(list, binding)
	}
	return list
}

// isTrackedPerFile reports whether pyright applies the names from this import to the whole file, whatever their scope.
func isTrackedPerFile(i syntax.Import) bool {
	return len(i.Module) == 1 &&
		slices.Contains([]string{"__future__", "dataclasses", "sys", "typing", "typing_extensions"}, i.Module[0])
}
