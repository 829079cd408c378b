package narrow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// Scope is the set of files whose pyright findings a change can alter.
type Scope struct {
	// All says that the change can reach any file, even one that imports nothing.
	All bool
	// Files is sorted. It holds the changed paths and the Python files that they reach, in either program: all of them
	// when All is set.
	Files []string
	// Functions lists, by file and in order, the functions that are alike in both programs and that may be blanked.
	Functions map[string][]Function
}

// Function is one function in both programs.
type Function struct {
	Before, After outline.Function
	// Reached says that its findings may differ. If not, it need not be checked.
	Reached bool
}

// Reach returns the scope of the change from before to after. Changed must list every path in which they differ.
//
// A file is reached by its own change, and by one that shows outside a file that it imports, directly or not.
// Edits to docstrings, to plain comments and inside sealed functions do not show.
func Reach(before, after *Program, changed []string) Scope {
	s := search{
		before: before, after: after,
		all:     !slices.Equal(before.roots, after.roots),
		reached: map[string]bool{}, queued: map[string]bool{},
	}
	for _, file := range changed {
		switch old, current := before.Module(file), after.Module(file); {
		case old == nil || current == nil || !isPython(file):
			s.layoutChanged(file)
		case !looksSameOutside(old, current):
			s.reach(file)
		}
	}
	if len(s.queue) > 0 {
		s.follow(spelling{key: anyKey})
	}
	for next := 0; next < len(s.queue) && !s.all; next++ {
		s.reachImporters(s.queue[next])
	}
	if s.all {
		s.reachUnder("/")
	}
	// Only now: a file whose own edit does not show must still pass on the changes that reach it.
	for _, file := range changed {
		s.reached[file] = true
	}
	return Scope{All: s.all, Files: slices.Sorted(maps.Keys(s.reached))}
}

// search walks the imports of both programs backwards.
type search struct {
	before, after *Program
	all           bool
	reached       map[string]bool // files
	queued        map[string]bool // addresses
	queue         []string        // the addresses whose meaning may have changed
	populated     map[string]bool // the directories that hold the same Python file in both programs; filled on first use
}

// reach records that a file may look different, inside and out.
func (s *search) reach(file string) {
	if !s.reached[file] {
		s.reached[file] = true
		s.all = s.all || isBuiltIn(file)
		s.enqueue(fileAddress(file))
	}
}

func (s *search) enqueue(address string) {
	if !s.queued[address] {
		s.queued[address] = true
		s.queue = append(s.queue, address)
	}
}

func (s *search) reachUnder(dir string) {
	for _, program := range []*Program{s.before, s.after} {
		for file := range program.Modules() {
			if isPython(file) && isUnder(file, dir) {
				s.reach(file)
			}
		}
	}
}

// layoutChanged handles a file that appears or disappears, or that matters only by being there.
func (s *search) layoutChanged(file string) {
	s.reach(file)
	dir := path.Dir(file)
	// These two decide how pyright names and treats every module below them.
	if stem(file) == "__init__" || path.Base(file) == "py.typed" {
		s.reachUnder(dir)
		s.enqueue(directoryAddress(dir))
	}
	// A directory is a namespace package, and one that holds a module wins over one that does not.
	for ; dir != path.Dir(dir) && !s.isPopulated(dir); dir = path.Dir(dir) {
		s.enqueue(directoryAddress(dir))
	}
}

func (s *search) isPopulated(dir string) bool {
	if s.populated == nil {
		s.populated = map[string]bool{}
		for file := range s.before.Modules() {
			if isPython(file) && s.after.Module(file) != nil {
				s.populated[path.Dir(file)] = true
			}
		}
	}
	return s.populated[dir]
}

// reachImporters reaches the files with an import that could mean the address.
func (s *search) reachImporters(address string) {
	for _, top := range s.after.topNames(address) {
		s.all = s.all || isStandard(top)
		for _, library := range s.after.dependants[top] {
			s.followName(spelling{key: library})
		}
	}
	for _, sp := range s.after.spellings(address) {
		s.followName(sp)
	}
}

// followName follows the imports of a module, and the star imports of its package.
func (s *search) followName(sp spelling) {
	s.follow(sp)
	if slash := strings.LastIndexByte(sp.key, '/'); slash >= 0 {
		s.follow(spelling{sp.key[:slash] + "/*", sp.under})
	}
}

func (s *search) follow(sp spelling) {
	for _, program := range []*Program{s.before, s.after} {
		for file := range program.importers(sp) {
			s.reach(file)
		}
	}
}
