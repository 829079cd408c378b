package imports

import (
	"path"
	"slices"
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
