package outline

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// Pyright reports an import, or a private function or class, that nothing in its file accesses.
// So a blanked function goes on naming those that its body accesses:
//
//	def load(text: str) -> Cart:      def load(text: str) -> Cart:
//	    data = json.loads(text)           [json, _cart]; assert False
//	    return _cart(data)

// bodyUses is what the body of one of the outline's Functions takes from outside.
type bodyUses struct {
	// possible holds all that it may access, and its own name. certain holds the dotted names that it does access.
	possible []Mention
	certain  [][]string
}

// uses reads a function's body. possible holds the mentions of that body.
func (f *function) uses(possible []Mention) bodyUses {
	uses := bodyUses{possible: append(possible, Mention{Name: f.Name, Role: Attribute})}
	shadowed := maps.Clone(f.inner.bound)
	for _, s := range f.steps {
		if mayBindOtherwise(s) {
			for _, name := range tokens(s.Tokens).names() {
				shadowed[name] = true
			}
		}
	}
	for _, s := range f.steps {
		for _, chain := range tokens(s.Tokens).dottedNames() {
			if !shadowed[chain[0]] && chain[0] != f.Name {
				uses.certain = append(uses.certain, chain)
			}
		}
	}
	return uses
}

// mayBindOtherwise reports whether a statement may bind or delete a name that boundNames does not list.
func mayBindOtherwise(s step) bool {
	all := tokens(s.Tokens)
	hasTypeParameters := s.Name != "" && all.index("[") < min(all.index("("), all.index(":"))
	return hasTypeParameters || all.has("import", "del", "lambda", ":=") || s.Keyword != "for" && all.has("for")
}

// markUses sets Uses and InDoubt in the outline's functions, whose bodies are given in order.
func (o *Outline) markUses(bodies []bodyUses) {
	globals, members, packages := o.reportableNames()
	accessed := map[string]bool{}
	for i, body := range bodies {
		var names []string
		for _, chain := range body.certain {
			switch root := chain[0]; {
			case packages[root]:
				names = append(names, strings.Join(chain, "."))
			case globals[root]:
				names = append(names, root)
			}
			accessed[chain[0]] = true
		}
		o.Functions[i].Uses = strings.Join(lists.Union(names), ", ")
	}
	for i, body := range bodies {
		o.Functions[i].InDoubt = slices.ContainsFunc(body.possible, func(m Mention) bool {
			if m.Is(Attribute) {
				return members[m.Name]
			}
			return members[m.Name] || globals[m.Name] && !accessed[m.Name]
		})
	}
}

// reportableNames returns the names of the module and of its classes that pyright reports if they are not accessed.
// packages holds those globals that "import a.b" binds, which asks for an access of b too.
func (o *Outline) reportableNames() (globals, members, packages map[string]bool) {
	globals = map[string]bool{}
	members = map[string]bool{}
	packages = map[string]bool{}
	for i := range o.Parts {
		p := &o.Parts[i]
		for _, name := range p.Defines {
			isImport := p.Kind == Import
			isDefinition := (p.Kind == Signature || p.Kind == ClassHeader) && !strings.HasSuffix(name, "__")
			switch {
			case p.Global && (isImport || isDefinition && strings.HasPrefix(name, "_")):
				globals[name] = true
				packages[name] = packages[name] || isImport && p.Binding.Top && len(p.Binding.Module) > 1
			case !p.Global && (isImport || isDefinition && strings.HasPrefix(name, "__")):
				members[name] = true
			}
		}
	}
	return globals, members, packages
}
