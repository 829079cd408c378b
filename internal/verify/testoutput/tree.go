package testoutput

import (
	"os"
	"path/filepath"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const (
	// maxLookups bounds each of the budgets in tree.
	maxLookups = 2000
	maxReads   = 2000
	maxSource  = 1 << 20
	maxPath    = 1024
)

// tree answers questions about the files under the directory of the run, with a bounded number of system calls.
type tree struct {
	dir, real fspath.Abs
	// known gives the relative path of a printed name, or "" if it is no file here.
	known map[string]string
	// top holds the names in dir. It is read once guesses have used their first budget.
	top map[string]bool

	lookups, guesses, reads int
}

func newTree(dir fspath.Abs) *tree {
	return &tree{dir: dir, real: osutil.RealPath(dir), known: map[string]string{}}
}

// file returns the relative path of a name that a tool printed, or "" unless it is one of the project's own files.
func (t *tree) file(name string) string {
	return t.lookUp(name, &t.lookups, maxLookups)
}

// guess is file for text that only looks like a name. It has its own budget, so a noisy log cannot starve the
// readers of known tools; once half of that is gone, a name must begin with an entry of the directory.
func (t *tree) guess(name string) string {
	if t.guesses >= maxLookups {
		if t.top == nil {
			t.top = map[string]bool{}
			entries, _ := os.ReadDir(t.dir.OS()) // an unreadable directory has no files to point at
			for _, entry := range entries {
				t.top[entry.Name()] = true
			}
		}
		if first, _, _ := strings.Cut(t.relative(name), "/"); !t.top[first] {
			return ""
		}
	}
	return t.lookUp(name, &t.guesses, 2*maxLookups)
}

func (t *tree) lookUp(name string, used *int, budget int) string {
	if rel, ok := t.known[name]; ok || *used >= budget || len(name) > maxPath {
		return rel
	}
	name = strings.Clone(name)
	rel := t.relative(name)
	if rel == "" {
		return ""
	}
	*used++
	if !t.isFile(rel) {
		rel = ""
	}
	t.known[name] = rel
	return rel
}

// relative returns "" for a name outside the directory or in an installed library.
func (t *tree) relative(name string) string {
	if filepath.IsAbs(name) {
		rel, ok := t.dir.Rel(fspath.FromOS(name))
		if !ok {
			rel, _ = t.real.Rel(fspath.FromOS(name))
		}
		name = string(rel)
	}
	if !filepath.IsLocal(name) || strings.Contains(name, "site-packages/") || strings.Contains(name, "node_modules/") {
		return ""
	}
	return filepath.Clean(name)
}

func (t *tree) isFile(rel string) bool {
	path, err := osutil.EvalSymlinks(t.real.Resolve(rel))
	return err == nil && t.real.Contains(path) && osutil.IsRegular(path)
}

// source returns the start of a project file, or "" if it cannot be read.
func (t *tree) source(name string) string {
	rel := t.file(name)
	if rel == "" || t.reads >= maxReads {
		return ""
	}
	t.reads++
	content, _, _ := osutil.ReadUpTo(t.real.Resolve(rel), maxSource) // a part is still worth searching
	return string(content)
}

// list returns the paths in a subdirectory that end in suffix.
func (t *tree) list(dir, suffix string) []string {
	if !filepath.IsLocal(dir) || t.reads >= maxReads {
		return nil
	}
	t.reads++
	entries, _ := os.ReadDir(t.real.Resolve(dir).OS()) // the directory is only a candidate
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// defining returns the first of the files that defines the test, or "".
func (t *tree) defining(test string, names []string) string {
	for _, name := range names {
		if TestLine(t.source(name), api.TestFailure{Test: test, File: name}) > 0 {
			return t.file(name)
		}
	}
	return ""
}

// push adds p to a stack if it is in one of the project's files.
func (t *tree) push(stack []location, p location) []location {
	p.file = t.file(p.file)
	if p.file == "" || len(stack) >= maxFrames {
		return stack
	}
	return append(stack, p)
}
