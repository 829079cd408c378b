package symbols

import (
	"slices"

	"shadowlens/internal/python/syntax"
)

// Import is one name that an import statement binds.
//
//	statement               Name  Path   Modules  Bound
//	import a.b              a     a b    2        1
//	import a.b as c         c     a b    2        2
//	from a.b import c as d  d     a b c  2        3
//	from a.b import *       *     a b    2        2
type Import struct {
	Name string
	// Level is the number of leading dots.
	Level int
	Path  []syntax.Token
	// Modules counts the parts of Path that must be modules, and Bound those that Name stands for.
	Modules, Bound int
}

// Imports returns what a statement binds by importing it.
func Imports(s *syntax.Statement) (list []Import) {
	if s.Keyword != "import" && s.Keyword != "from" {
		return nil
	}
	keyword := slices.IndexFunc(s.Tokens, func(t syntax.Token) bool { return t.Is("import") })
	var from Import
	for _, t := range s.Tokens[:keyword] {
		if t.Kind == syntax.Name {
			from.Path = append(from.Path, t)
		} else if t.Kind == syntax.Operator && len(from.Path) == 0 {
			from.Level += len(t.Text)
		}
	}
	from.Modules = len(from.Path)
	from.Bound = len(from.Path)

	for i := keyword + 1; i < len(s.Tokens); i++ {
		switch t, previous := s.Tokens[i], s.Tokens[i-1]; {
		case t.Is("*"):
			from.Name = t.Text
			list = append(list, from)
		case t.Kind != syntax.Name:
		case previous.Is("as"):
			last := &list[len(list)-1]
			last.Name = t.Identifier()
			last.Bound = len(last.Path)
		case previous.Is("."):
			last := &list[len(list)-1]
			last.Path = append(last.Path, t)
			last.Modules++
		case s.Keyword == "import":
			list = append(list, Import{Name: t.Identifier(), Path: []syntax.Token{t}, Modules: 1, Bound: 1})
		default:
			path := append(slices.Clone(from.Path), t)
			list = append(list, Import{Name: t.Identifier(), Level: from.Level, Path: path, Modules: from.Modules, Bound: len(path)})
		}
	}
	return list
}
