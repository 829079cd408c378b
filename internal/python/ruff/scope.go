package ruff

import (
	"iter"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
)

// maxNamedFiles is the most files that ruff is given by name.
const maxNamedFiles = 200

// maxNewNames is the most modules that may come or go before every file is linted, rather than searched for their names.
const maxNewNames = 20

var lineJoiner = strings.NewReplacer("\\\r\n", " ", "\\\n", " ")

func isSettings(path fspath.Abs) bool { return path.Ext() == ".toml" }

// scopeOf returns the sorted files whose findings the patch can alter, if ruff lints them.
func scopeOf(job *check.Job, before, after *side) ([]fspath.Abs, api.Scope) {
	reconfigured := before.config != nil && before.config.Fingerprint != after.config.Fingerprint
	switch {
	case job.AsIs || job.Mode == config.Quick:
		return lists.Union(job.Changed), api.ScopeChangedFiles
	case job.Mode == config.Strict || reconfigured:
		unscanned := slices.Concat(before.unscanned(job.Project), after.unscanned(job.Project))
		return lists.Union(job.Changed, job.Before.Paths(), job.After.Paths(), unscanned), api.ScopeWorkspace
	}
	return lists.Union(job.Changed, reached(job, after)), api.ScopeReachable
}

// reached returns the files that the patch modifies, under any symlink's name, and those that see a module come or go.
// Ruff reads one file at a time, but it looks at the tree to tell packages from plain directories, and first-party
// imports from others. A new cache.py moves this import to another section:
//
//	import cache
//	import requests
func reached(job *check.Job, after *side) (paths []fspath.Abs) {
	var names []string
	var packages []fspath.Abs
	for _, change := range vfs.Diff(job.Before.Tree(), job.After.Tree()) {
		name := change.Path.Base()
		if !change.IsDir {
			name = strings.TrimSuffix(name, change.Path.Ext())
		}
		switch {
		case change.Kind == vfs.Modified:
			paths = append(paths, change.Path)
		case name == "__init__":
			names = append(names, change.Path.Dir().Base())
			packages = append(packages, change.Path.Dir())
		case change.IsDir || python.IsSource(change.Path):
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return paths
	}
	sees := func(path fspath.Abs, file *vfs.File) bool {
		return len(names) > maxNewNames ||
			slices.ContainsFunc(packages, func(dir fspath.Abs) bool { return dir.Contains(path) }) ||
			slices.ContainsFunc(names, func(name string) bool { return mayImport(file.Content, name) })
	}
	for path, file := range job.After.Tree().Files() {
		if sees(path, file) {
			paths = append(paths, path)
		}
	}
	for _, path := range after.unscanned(job.Project) {
		if file, err := job.After.File(path); err != nil || sees(path, file) {
			paths = append(paths, path)
		}
	}
	return paths
}

// mayImport reports whether source has the name on a line that could be part of an import statement.
func mayImport(source, name string) bool {
	if !strings.Contains(source, name) {
		return false
	}
	for line := range importLines(source) {
		if strings.Contains(line, name) {
			return true
		}
	}
	return false
}

// importLines yields the lines that have the word import in them, each joined to those that continue it.
func importLines(source string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(lineJoiner.Replace(source)) {
			if strings.Contains(line, "import") && !yield(line) {
				return
			}
		}
	}
}
