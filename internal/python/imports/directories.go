package imports

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// MayEnter reports whether resolving some import may look into a directory that holds no module, once it is in the parent.
// Such a directory is a namespace package to an import that names it, and nothing to any other.
func (g *Graph) MayEnter(dir string) bool {
	address := dirAddress(dir)
	if slices.ContainsFunc(g.roots, func(root string) bool { return isUnder(root+"/", address) }) {
		return true
	}
	for index := range g.modules.Indexes() {
		if index.names[path.Base(address)] {
			return true
		}
	}
	// The imports of libraries are not in the graph.
	return slices.ContainsFunc(g.topNames(address), func(top string) bool { return IsStandard(top) || len(g.dependants[top]) > 0 })
}

// Names returns each name in the module's imports. It may come twice.
func (m *Module) Names() []string {
	names := slices.Clone(m.words)
	for _, i := range m.Imports {
		names = append(names, i.Module...)
		names = append(names, i.Names...)
	}
	return names
}

// Words splits a text into what could be names.
func Words(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}
