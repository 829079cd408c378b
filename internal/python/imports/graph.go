// Package imports is the import graph of a Python workspace. It knows no checker, and does no I/O.
//
// An import is never resolved to one file. It is matched against every address that it could mean.
// So the index does not depend on which files exist, and serves created and deleted files as well as edited ones.
//
// Paths are absolute, clean and slash-separated.
package imports

import (
	"iter"
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/layered"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/syntax"
)

// Graph is a set of modules and the roots under which they import each other. It is immutable, and safe for concurrent use.
type Graph struct {
	// roots holds addresses, sorted.
	roots      []string
	dependants map[string][]string
	modules    *layered.Map[Module, index]
}

// NewGraph returns the graph of the modules, which are by path. The roots are the directories that absolute imports search.
func NewGraph(roots []string, modules map[string]*Module) *Graph {
	return &Graph{roots: lists.Union(lists.Map(roots, dirAddress)), modules: layered.New(modules, newIndex)}
}

// With returns the graph with some modules added, replaced or, for nil, deleted. Its cost is that of the changes.
func (g *Graph) With(changes map[string]*Module) *Graph {
	return &Graph{roots: g.roots, dependants: g.dependants, modules: g.modules.With(changes)}
}

// WithDependants returns a graph that knows, for each top-level name, the installed modules that may import it.
// The workspace comes first on the search path, so a change can come back to it through such a library.
func (g *Graph) WithDependants(dependants map[string][]string) *Graph {
	return &Graph{roots: g.roots, dependants: dependants, modules: g.modules}
}

// HasTopLevel reports whether a root holds a module or a regular package of that name.
func (g *Graph) HasTopLevel(name string) bool {
	return slices.ContainsFunc(g.roots, func(root string) bool {
		return g.modules.Get(root+"/"+name+".py") != nil || g.modules.Get(root+"/"+name+"/__init__.py") != nil
	})
}

// Prepare builds the index now, so that the first question does not have to.
func (g *Graph) Prepare() { _ = slices.Collect(g.modules.Indexes()) }

// Importers yields the files that import the module with that spelling, or anything below it. A file may come twice.
func (g *Graph) Importers(sp Spelling) iter.Seq[string] { return g.lookUp(sp.Under, sp.Key) }

// ImportersOfName is like Importers, but leaves out the files that only take other names from the module.
//
//	from pkg import name    # yielded, as are "from pkg import *", "import pkg" and "import pkg.sub"
//	from pkg import other   # left out, as is "from pkg.sub import other"
func (g *Graph) ImportersOfName(sp Spelling, name string) iter.Seq[string] {
	return g.lookUp(sp.Under, sp.Key+"/"+name, sp.Key+starSuffix, sp.Key+moduleSuffix)
}

func (g *Graph) lookUp(under string, keys ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for index := range g.modules.Indexes() {
			for _, key := range keys {
				for _, e := range index.importers[key] {
					applies := under == "" || isUnder(dirAddress(e.file), under)
					if applies && g.modules.Get(e.file) == e.module && !yield(e.file) {
						return
					}
				}
			}
		}
	}
}

// The index has these keys besides those that Key returns.
const (
	// anyKey lists the modules whose imports are unknown.
	anyKey = "?"
	// starSuffix follows the key of a module that is star-imported. Such an import can load submodules, through __all__.
	starSuffix = "/*"
	// moduleSuffix follows the key of a module that an import binds as a whole.
	moduleSuffix = "/."
	// readSuffix follows the key of a module whose names an import can read, unlike a package that it only passes through.
	readSuffix = "/:"
)

// maxNameLength bounds a dotted name. Each of its keys repeats its start, so together they grow quadratically.
const maxNameLength = 512

// index lists the modules of one layer by the keys that they import, and its Python files by directory.
type index struct {
	importers, dirs map[string][]*entry
	// names holds the Names of all the modules.
	names map[string]bool
}

type entry struct {
	file   string
	module *Module
}

func newIndex(modules map[string]*Module) index {
	x := index{importers: map[string][]*entry{}, dirs: map[string][]*entry{}, names: map[string]bool{}}
	for file, module := range modules {
		e := &entry{file, module}
		add := func(key string) {
			if list := x.importers[key]; len(list) == 0 || list[len(list)-1] != e {
				x.importers[key] = append(list, e)
			}
		}
		if module.incomplete {
			add(anyKey)
		}
		for _, i := range module.Imports {
			addKeys(file, i, add)
		}
		for _, name := range module.Names() {
			x.names[name] = true
		}
		if IsPython(file) {
			x.dirs[path.Dir(file)] = append(x.dirs[path.Dir(file)], e)
		}
	}
	return x
}

// addKeys adds a key for each module that an import may load. For "from a.b import c" those are a, a/b and a/b/c.
func addKeys(file string, i syntax.Import, add func(key string)) {
	if len(i.Names) == 0 && len(i.Module) > 0 {
		add(i.Module[0] + moduleSuffix)
		add(strings.Join(i.Module, "/") + moduleSuffix)
	}
	if len(strings.Join(i.Module, ".")) > maxNameLength {
		add(anyKey)
		return
	}
	module := Key(file, i.Level, i.Module)
	add(module + readSuffix)
	prefix := ""
	if i.Level > 0 {
		dir := Key(file, i.Level, nil)
		if len(i.Module) == 0 {
			add(dir)
		}
		prefix = dir + "/"
	}
	for _, part := range i.Module {
		add(prefix + part)
		if len(i.Names) == 0 && !i.HasAlias {
			add(prefix + part + readSuffix)
		}
		prefix += part + "/"
	}
	for _, name := range i.Names {
		add(prefix + name)
		add(prefix + name + readSuffix)
	}
}
