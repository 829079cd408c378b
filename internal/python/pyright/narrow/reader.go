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

// Reader follows imports into the libraries, each module once. It is not safe for concurrent use.
type Reader struct {
	stdlib string
	// sites are the directories of installed packages, and stubs those of typeshed's, by top-level name.
	sites []string
	stubs map[string][]string
	// homes caches the directories that have a top-level name.
	homes map[string][]string

	// A module is named by its path under a directory, without an extension.
	wanted     map[string]bool
	queue      []string
	vocabulary Vocabulary
}

// NewReader returns a Reader of the typeshed whose standard library is in stdlib, and of the packages in sites.
func NewReader(stdlib string, sites []string) *Reader {
	r := &Reader{stdlib: stdlib, sites: sites, stubs: map[string][]string{}, homes: map[string][]string{}, wanted: map[string]bool{}}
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
func (r *Reader) Want(m *Module) { r.wantImports(m.Imports(), nil) }

// wantImports resolves relative imports in the package, and drops them if that is nil.
func (r *Reader) wantImports(imports []syntax.Import, pkg []string) {
	for _, i := range imports {
		module := i.Module
		if i.Level > len(pkg) {
			continue
		} else if i.Level > 0 {
			module = slices.Concat(pkg[:len(pkg)-i.Level+1], module)
		}
		if len(module) == 0 || len(module) > maxDepth || len(r.homesOf(module[0])) == 0 {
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
		name = strings.Clone(name) // without keeping the source alive
		r.wanted[name], r.queue = true, append(r.queue, name)
	}
}

// homesOf returns the paths, without an extension, that a top-level name may stand for.
func (r *Reader) homesOf(top string) []string {
	homes, known := r.homes[top]
	if known {
		return homes
	}
	top = strings.Clone(top)
	add := func(home string) {
		if exists(home) || exists(home+".py") || exists(home+".pyi") {
			homes = append(homes, home)
		}
	}
	add(filepath.Join(r.stdlib, top))
	for _, dir := range slices.Concat(r.sites, r.stubs[top]) {
		add(filepath.Join(dir, top))
		add(filepath.Join(dir, top+"-stubs"))
	}
	r.homes[top] = homes
	return homes
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Read goes on until it has read all that is wanted, or about limit bytes, or ctx ends.
// It returns the vocabulary if that is complete, and otherwise nil. The vocabulary grows with later calls.
func (r *Reader) Read(ctx context.Context, limit int) *Vocabulary {
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		if limit <= 0 || ctx.Err() != nil {
			return nil
		}
		limit -= r.readModule(r.queue[0])
	}
	return &r.vocabulary
}

// readModule learns from each file that pyright might take for the module, and returns their size.
func (r *Reader) readModule(name string) (size int) {
	module := strings.Split(name, "/")
	hasStub := false
	for _, extension := range []string{".pyi", ".py"} {
		for _, home := range r.homesOf(module[0]) {
			typed := exists(home + "/py.typed")
			if extension == ".py" && hasStub && !typed {
				continue // pyright prefers the stub
			}
			base := filepath.Join(append([]string{home}, module[1:]...)...)
			for i, path := range []string{base + extension, base + "/__init__" + extension} {
				if raw, err := osutil.ReadFile(fspath.Abs(path)); err == nil {
					size, hasStub = size+len(raw), hasStub || extension == ".pyi"
					r.learn(text.Source(raw), module[:len(module)-1+i], extension == ".py" && !typed)
				}
			}
		}
	}
	return size
}

func (r *Reader) learn(source string, pkg []string, inferred bool) {
	m := Parse(source)
	r.wantImports(m.Imports(), pkg)
	if inferred || slices.ContainsFunc([]string{"Protocol", "abstract", "NoReturn", "Never"}, func(word string) bool { return strings.Contains(source, word) }) {
		r.vocabulary.Learn(m, inferred)
	}
}
