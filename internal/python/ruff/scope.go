package ruff

import (
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/vfs"
)

// maxNamedFiles is the most files that ruff is given by name.
const maxNamedFiles = 200

// isSettings reports whether the mirror may hold the file only as ruff.LoadConfig has rewritten it.
func isSettings(path string) bool { return strings.HasSuffix(path, ".toml") }

// scopeOf returns the sorted files whose findings the patch can alter. Ruff reads one file at a time,
// but it looks at the tree to tell packages from plain directories, and first-party imports from others.
func scopeOf(job *check.Job, reconfigured bool, isConfig func(string) bool) ([]string, api.Scope) {
	lintable := func(path string) bool { return vfs.IsSource(path) || isConfig(path) && isSettings(path) }
	pick := func(paths []string) []string {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !lintable(path) })
		slices.Sort(paths)
		return slices.Compact(paths)
	}
	switch {
	case job.AsIs || job.Mode == config.Quick:
		return pick(job.Changed), api.ScopeChangedFiles
	case job.Mode == config.Strict || reconfigured:
		return pick(slices.Concat(job.Before.Paths(), job.After.Paths(), job.Changed)), api.ScopeWorkspace
	}

	before, after := job.Before.Files(), job.After.Files()
	paths := slices.Clone(job.Changed)
	var names, packages []string
	for _, key := range vfs.Diff(before, after) {
		name := strings.TrimSuffix(filepath.Base(key), filepath.Ext(key))
		switch {
		case before.Has(key) && after.Has(key):
			paths = append(paths, key) // a changed file, perhaps under a symlink's name
		case name == "__init__":
			names, packages = append(names, filepath.Base(filepath.Dir(key))), append(packages, filepath.Dir(key))
		case vfs.IsSource(key) || vfs.IsDir(key):
			names = append(names, name)
		}
	}
	if len(names) > maxNamedFiles/10 {
		return pick(slices.Concat(job.After.Paths(), job.Changed)), api.ScopeReachable
	}
	for _, path := range job.After.Paths() {
		if slices.ContainsFunc(packages, func(dir string) bool { return fspath.Abs(dir).Contains(fspath.Abs(path)) }) ||
			slices.ContainsFunc(names, func(name string) bool { return mayImport(after[path], name) }) {
			paths = append(paths, path)
		}
	}
	return pick(paths), api.ScopeReachable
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
