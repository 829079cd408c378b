package symbols

import (
	"slices"

	"shadowlens/internal/python/syntax"
)

// Import is one name that an import statement binds.
//
//	statement               Name  Module  Member  Path   Bound
//	import a.b              a     a b             a b    1
//	import a.b as c         c     a b             a b    2
//	from a.b import c as d  d     a b     c       a b c  3
//	from a.b import *       *     a b     *       a b    2
type Import struct {
	Name string
	// Level is the number of leading dots.
	Level int
	// Module is shared by the names of one from-import, so it must not be changed.
	Module   []string
	Member   string
	HasAlias bool
	// Path holds the tokens of Module and of a named Member. Bound counts those that Name stands for.
	Path  []syntax.Token
	Bound int
}

// Imports returns what a statement binds by importing it.
func Imports(s *syntax.Statement) (list []Import) {
	if !s.IsImport() {
		return nil
	}
	keyword := slices.IndexFunc(s.Tokens, func(t syntax.Token) bool { return t.Is("import") })
	var from Import
	for _, t := range s.Tokens[:keyword] {
		if t.Kind == syntax.Name {
			from.extend(t)
		} else if t.Kind == syntax.Operator && len(from.Path) == 0 {
			from.Level += len(t.Text)
		}
	}
	for i := keyword + 1; i < len(s.Tokens); i++ {
		switch t, previous := s.Tokens[i], s.Tokens[i-1]; {
		case t.Is("*"):
			list = append(list, from.taking(t))
		case t.Kind != syntax.Name:
		case previous.Is("as"):
			last := &list[len(list)-1]
			last.Name = t.Identifier()
			last.HasAlias = true
			last.Bound = len(last.Path)
		case previous.Is("."):
			list[len(list)-1].extend(t)
		case s.Keyword == "import":
			plain := Import{Name: t.Identifier(), Bound: 1}
			plain.extend(t)
			list = append(list, plain)
		default:
			list = append(list, from.taking(t))
		}
	}
	return list
}

// extend adds a part to the module's name.
func (i *Import) extend(part syntax.Token) {
	i.Module = append(i.Module, part.Identifier())
	i.Path = append(i.Path, part)
}

// taking returns the import of a name, or of a star, from the module.
func (i Import) taking(member syntax.Token) Import {
	i.Member = member.Identifier()
	i.Name = i.Member
	if member.Kind == syntax.Name {
		i.Path = append(slices.Clip(i.Path), member)
	}
	i.Bound = len(i.Path)
	return i
}
