package pyscope

import (
	"iter"
	"maps"
	"path"
	"slices"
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
		next.shared, next.recent = newLayer(maps.Collect(next.all())), newLayer(nil)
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

// module returns nil for a file that the program lacks.
func (p *Program) module(file string) *Module {
	if module, ok := p.recent.modules[file]; ok {
		return module
	}
	return p.shared.modules[file]
}

func (p *Program) all() iter.Seq2[string, *Module] {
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

// importers yields the files that have an import with the given key.
func (p *Program) importers(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, l := range []*layer{p.recent, p.shared} {
			for _, file := range l.importers()[key] {
				if p.isCurrent(l, file) && !yield(file) {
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
