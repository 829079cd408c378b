package ruff

import (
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

func isSettings(path fspath.Abs) bool { return path.Ext() == ".toml" }

// scopeOf returns the sorted files whose findings the patch can alter.
func scopeOf(job *check.Job, reconfigured bool, isConfig func(fspath.Abs) bool) ([]fspath.Abs, api.Scope) {
	paths := slices.Clone(job.Changed)
	width := api.ScopeChangedFiles
	switch {
	case job.AsIs || job.Mode == config.Quick:
	case job.Mode == config.Strict || reconfigured:
		paths = slices.Concat(paths, job.Before.Paths(), job.After.Paths())
		width = api.ScopeWorkspace
	default:
		paths = append(paths, reached(job)...)
		width = api.ScopeReachable
	}
	paths = slices.DeleteFunc(paths, func(path fspath.Abs) bool {
		lintable := python.IsSource(path) || isConfig(path) && isSettings(path)
		return !lintable
	})
	return lists.Union(paths), width
}

// reached returns the files that the patch modifies, under any symlink's name, and those that see a module come or go.
// Ruff reads one file at a time, but it looks at the tree to tell packages from plain directories, and first-party
// imports from others. A new cache.py moves this import to another section:
//
//	import cache
//	import requests
func reached(job *check.Job) (paths []fspath.Abs) {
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
	for path, file := range job.After.Tree().Files() {
		if len(names) > maxNewNames ||
			slices.ContainsFunc(packages, func(dir fspath.Abs) bool { return dir.Contains(path) }) ||
			slices.ContainsFunc(names, func(name string) bool { return mayImport(file.Content, name) }) {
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
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(source)) {
		if strings.Contains(line, name) && strings.Contains(line, "import") {
			return true
		}
	}
	return false
}
