package imports

import (
	"maps"
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// Closure returns the changed paths and the files that import them, directly or not, in either graph. The list is sorted.
//
// all says that the change can reach any file, and the list is then incomplete. That is so when the roots differ,
// or when the change reaches a module that has a name of the standard library, which every library may import.
func Closure(before, after *Graph, changed []string) (files []string, all bool) {
	files, all = newSearch(before, after, "").run(changed)
	return lists.Union(files, changed), all
}

// Readers returns the files that can get a value from a changed path, directly or not, in either graph. See Closure for all.
// It lists a changed path only if that can, too. Unlike Closure, it does not count a package that an import only passes through:
//
//	from pkg.util import load    # reads pkg/util.py, and depends on pkg/__init__.py only for being there
func Readers(before, after *Graph, changed []string) (files []string, all bool) {
	return newSearch(before, after, readSuffix).run(changed)
}

func newSearch(before, after *Graph, suffix string) *search {
	return &search{
		before: before, after: after, suffix: suffix,
		all:     !slices.Equal(before.roots, after.roots),
		reached: map[string]bool{}, queued: map[string]bool{},
	}
}

func (s *search) run(changed []string) (files []string, all bool) {
	for _, file := range changed {
		s.enqueueFile(file)
		if !isEdit(s.before, s.after, file) {
			s.layoutChanged(file)
		}
	}
	if len(changed) > 0 {
		s.follow(Spelling{Key: anyKey}, "")
	}
	for next := 0; next < len(s.queue) && !s.all; next++ {
		s.reachImporters(s.queue[next], s.suffix)
	}
	return slices.Sorted(maps.Keys(s.reached)), s.all
}

// ChangesPackages reports whether a file's change does more than edit, add or remove one plain module.
func ChangesPackages(before, after *Graph, file string) bool {
	if isEdit(before, after, file) {
		return false
	}
	return !IsPython(file) || Stem(file) == "__init__" || !keepsModule(before, after, path.Dir(file))
}

// ImportedThroughLibrary reports whether either graph imports a library that may import one of the files.
func ImportedThroughLibrary(before, after *Graph, files []string) bool {
	libraries := map[string]bool{}
	for _, file := range files {
		for _, top := range after.topNames(Address(file)) {
			for _, library := range after.dependants[top] {
				libraries[library] = true
			}
		}
	}
	for library := range libraries {
		for _, g := range []*Graph{before, after} {
			for range g.Importers(Spelling{Key: library}) {
				return true
			}
		}
	}
	return false
}

// isEdit reports whether a file is Python that both graphs have.
func isEdit(before, after *Graph, file string) bool {
	return IsPython(file) && before.modules.Get(file) != nil && after.modules.Get(file) != nil
}

// keepsModule reports whether some Python file is in the directory in both graphs.
func keepsModule(before, after *Graph, dir string) bool {
	for index := range before.modules.Indexes() {
		if slices.ContainsFunc(index.dirs[dir], func(e *entry) bool { return isEdit(before, after, e.file) }) {
			return true
		}
	}
	return false
}

// search walks the imports of both graphs backwards.
type search struct {
	before, after *Graph
	// suffix chooses the imports that pass on a change to a module's text.
	suffix string
	all    bool
	// reached holds files.
	reached map[string]bool
	// queue holds the addresses whose meaning may have changed, and queued is the same as a set.
	queue  []string
	queued map[string]bool
}

func (s *search) reach(file string) {
	if !s.reached[file] {
		s.reached[file] = true
		s.enqueueFile(file)
	}
}

func (s *search) enqueueFile(file string) {
	s.enqueue(Address(file))
	if Stem(file) == "__init__" {
		s.enqueue(Address(file) + "/__init__") // as in "from .__init__ import name"
	}
}

func (s *search) enqueue(address string) {
	if !s.queued[address] {
		s.queued[address] = true
		s.queue = append(s.queue, address)
	}
}

// layoutChanged handles a file that appears or disappears, or that matters only by being there.
func (s *search) layoutChanged(file string) {
	s.reachImporters(Address(file), "")
	dir := path.Dir(file)
	// These two decide the name of every module below them, and whether it counts as typed.
	if Stem(file) == "__init__" || path.Base(file) == "py.typed" {
		for _, g := range []*Graph{s.before, s.after} {
			for other := range g.modules.All() {
				if IsPython(other) && isUnder(other, dir) {
					s.reach(other)
				}
			}
		}
		s.reachImporters(dirAddress(dir), "")
	}
	// A directory is a namespace package, and one that holds a module wins over one that does not.
	for ; dir != path.Dir(dir) && !keepsModule(s.before, s.after, dir); dir = path.Dir(dir) {
		s.reachImporters(dirAddress(dir), "")
	}
}

// reachImporters reaches the files with an import that could mean the address.
func (s *search) reachImporters(address, suffix string) {
	for _, top := range s.after.topNames(address) {
		s.all = s.all || IsStandard(top)
		for _, library := range s.after.dependants[top] {
			s.follow(Spelling{Key: library}, "")
		}
	}
	for _, sp := range s.after.Spellings(address) {
		s.follow(sp, suffix)
	}
}

// follow reaches the files that import a module, and those that star-import its package.
func (s *search) follow(sp Spelling, suffix string) {
	keys := []string{sp.Key + suffix}
	if slash := strings.LastIndexByte(sp.Key, '/'); slash >= 0 {
		keys = append(keys, sp.Key[:slash]+starSuffix)
	}
	for _, g := range []*Graph{s.before, s.after} {
		for file := range g.lookUp(sp.Under, keys...) {
			s.reach(file)
		}
	}
}
