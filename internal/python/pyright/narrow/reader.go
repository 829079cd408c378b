package narrow

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// Reader collects LibraryFacts by following imports into the libraries. It reads each module once.
// It is not safe for concurrent use.
type Reader struct {
	stdlib string
	// sites are the directories of installed packages, and stubs those of typeshed's, by top-level name.
	sites []string
	stubs map[string][]string
	// locations caches the answers of locationsOf.
	locations map[string][]string

	// wanted and queue name each module with slashes, as in os/path. The queue holds those that are still to be read.
	wanted map[string]bool
	queue  []string
	facts  LibraryFacts
}

// NewReader returns a Reader of the typeshed whose standard library is in stdlib, and of the packages in sites.
func NewReader(stdlib string, sites []string) *Reader {
	r := &Reader{stdlib: stdlib, sites: sites, stubs: map[string][]string{}, locations: map[string][]string{}, wanted: map[string]bool{}}
	root := filepath.Join(filepath.Dir(stdlib), "stubs")
	distributions, _ := os.ReadDir(root) // a typeshed need not have any
	for _, distribution := range distributions {
		dir := filepath.Join(root, distribution.Name())
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			top := strings.TrimSuffix(entry.Name(), ".pyi")
			r.stubs[top] = append(r.stubs[top], dir)
		}
	}
	r.want([]string{"builtins"})
	return r
}

// Want adds what a module of the workspace imports.
func (r *Reader) Want(m *Module) { r.wantImports(m.node.Imports, nil) }

// wantImports resolves relative imports against pkg, and drops them if it is nil.
func (r *Reader) wantImports(imports []syntax.Import, pkg []string) {
	for _, i := range imports {
		module := i.Module
		if i.Level > len(pkg) {
			continue
		} else if i.Level > 0 {
			module = slices.Concat(pkg[:len(pkg)-i.Level+1], module)
		}
		if len(module) == 0 || len(module) > maxDepth || len(r.locationsOf(module[0])) == 0 {
			continue
		}
		for depth := range module {
			r.want(module[:depth+1])
		}
		for _, name := range i.Names {
			r.want(append(slices.Clip(module), name))
		}
	}
}

// maxDepth is beyond that of any real package.
const maxDepth = 32

func (r *Reader) want(module []string) {
	if name := strings.Join(module, "/"); !r.wanted[name] {
		name = strings.Clone(name) // The clone lets the source be freed.
		r.wanted[name] = true
		r.queue = append(r.queue, name)
	}
}

// locationsOf returns the paths, without an extension, that a top-level name may stand for.
func (r *Reader) locationsOf(top string) []string {
	locations, known := r.locations[top]
	if known {
		return locations
	}
	top = strings.Clone(top)
	add := func(location string) {
		if exists(location) || exists(location+".py") || exists(location+".pyi") {
			locations = append(locations, location)
		}
	}
	add(filepath.Join(r.stdlib, top))
	for _, dir := range slices.Concat(r.sites, r.stubs[top]) {
		add(filepath.Join(dir, top))
		add(filepath.Join(dir, top+"-stubs"))
	}
	r.locations[top] = locations
	return locations
}

// exists follows symlinks, as pyright does.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Read goes on until it has read all that is wanted, or about limit bytes, or ctx ends.
// It returns the facts if they are complete, and otherwise nil. They grow with later calls.
func (r *Reader) Read(ctx context.Context, limit int) *LibraryFacts {
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		if limit <= 0 || ctx.Err() != nil {
			return nil
		}
		limit -= r.readModule(r.queue[0])
	}
	return &r.facts
}

// readModule adds the facts of each file that pyright might take for the module, and returns their size.
func (r *Reader) readModule(name string) (size int) {
	module := strings.Split(name, "/")
	hasStub := false
	for _, extension := range []string{".pyi", ".py"} {
		for _, location := range r.locationsOf(module[0]) {
			typed := exists(location + "/py.typed")
			if extension == ".py" && hasStub && !typed {
				continue // pyright prefers the stub
			}
			base := filepath.Join(append([]string{location}, module[1:]...)...)
			for i, path := range []string{base + extension, base + "/__init__" + extension} {
				if raw, err := osutil.ReadFile(fspath.Abs(path)); err == nil {
					size += len(raw)
					hasStub = hasStub || extension == ".pyi"
					r.addFacts(text.Source(raw), module[:len(module)-1+i], extension == ".py" && !typed)
				}
			}
		}
	}
	return size
}

func (r *Reader) addFacts(source string, pkg []string, untyped bool) {
	m := Parse(source)
	r.wantImports(m.node.Imports, pkg)
	// Outlining is slow, and a typed module has no facts unless it holds one of these words.
	holds := func(word string) bool { return strings.Contains(source, word) }
	mayHaveFacts := untyped || slices.ContainsFunc([]string{"Protocol", "abstract", "NoReturn", "Never"}, holds)
	if mayHaveFacts && m.outline() != nil {
		r.facts.add(m.outline(), untyped)
	}
}
