package narrow

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxRecent bounds the changes that a Program holds apart from the modules that it shares with its ancestors.
const maxRecent = 256

// Program is a set of modules and the roots under which they import each other. It is immutable, and safe for concurrent use.
type Program struct {
	roots      []string // as addresses, sorted
	dependants map[string][]string
	shared     *layer
	recent     *layer // overrides shared; a nil module is a deleted one
}

// NewProgram returns the program of modules, by path. The roots are all the directories in which pyright looks for
// absolute imports: the project's and each execution environment's root, src, extraPaths, stubPath and editable installs.
// Pyright's default stubPath, typings, is implied under each.
func NewProgram(roots []string, modules map[string]*Module) *Program {
	var addresses []string
	for _, root := range roots {
		addresses = append(addresses, directoryAddress(root), directoryAddress(path.Join(root, "typings")))
	}
	slices.Sort(addresses)
	return &Program{roots: slices.Compact(addresses), shared: newLayer(maps.Clone(modules)), recent: newLayer(nil)}
}

// With returns the program with some modules added, replaced or, for nil, deleted. It does not keep p alive.
func (p *Program) With(changes map[string]*Module) *Program {
	recent := make(map[string]*Module, len(p.recent.modules)+len(changes))
	maps.Copy(recent, p.recent.modules)
	maps.Copy(recent, changes)
	next := *p
	next.recent = newLayer(recent)
	if len(recent) > maxRecent {
		next.shared, next.recent = newLayer(maps.Collect(next.Modules())), newLayer(nil)
	}
	return &next
}

// WithDependants returns the program knowing, for a top-level name, the installed modules that may import it.
// Pyright resolves a library's imports in the workspace first, so a change can come back through the library.
func (p *Program) WithDependants(dependants map[string][]string) *Program {
	next := *p
	next.dependants = dependants
	return &next
}

// Module returns the module at a path, or nil if the program has none there.
func (p *Program) Module(file string) *Module {
	if module, ok := p.recent.modules[file]; ok {
		return module
	}
	return p.shared.modules[file]
}

// Modules yields each module with its path, in no particular order.
func (p *Program) Modules() iter.Seq2[string, *Module] {
	return func(yield func(string, *Module) bool) {
		for _, l := range []*layer{p.recent, p.shared} {
			for file, module := range l.modules {
				if module != nil && p.isCurrent(l, file) && !yield(file, module) {
					return
				}
			}
		}
	}
}

// spelling is a key that may mean some address, in the files under one directory.
type spelling struct{ key, under string }

// spellings returns all the ways in which an import could name the address.
func (p *Program) spellings(address string) []spelling {
	list := []spelling{{key: address}}
	for cut := range len(address) {
		if address[cut] != '/' {
			continue
		}
		base, name := address[:cut], address[cut+1:]
		if !slices.Contains(p.roots, base) {
			// An absolute import that fails under the roots is tried in each directory above the importer.
			list = append(list, spelling{name, base})
			continue
		}
		list = append(list, spelling{key: name})
		// A partial stub package is laid over its namesake under another root, where relative imports then find it.
		for _, root := range p.roots {
			list = append(list, spelling{key: root + "/" + name})
		}
	}
	return list
}

// topNames returns the first component of the address under each root that holds it.
func (p *Program) topNames(address string) (names []string) {
	for _, root := range p.roots {
		if rest, ok := strings.CutPrefix(address, root+"/"); ok {
			top, _, _ := strings.Cut(rest, "/")
			names = append(names, top)
		}
	}
	return names
}

// importers yields the files that have an import with that spelling.
func (p *Program) importers(sp spelling) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, l := range []*layer{p.recent, p.shared} {
			for _, file := range l.importers()[sp.key] {
				if p.isCurrent(l, file) && (sp.under == "" || isUnder(directoryAddress(file), sp.under)) && !yield(file) {
					return
				}
			}
		}
	}
}

// isCurrent reports whether the layer's version of a file is the program's.
func (p *Program) isCurrent(l *layer, file string) bool {
	_, overridden := p.recent.modules[file]
	return l == p.recent || !overridden
}
