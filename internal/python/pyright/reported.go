package pyright

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python"
)

// isReported reports whether the command line gives the file's findings.
func (v *view) isReported(path fspath.Abs) bool {
	if slices.Contains(v.scripts, path) {
		return v.config.Tracks(path) && !v.config.Ignores(path)
	}
	if !python.IsSource(path) || !v.reportsName(path) {
		return false
	}
	if v.snapshot.Owns(path) {
		return true
	}
	names := v.snapshot.Names(path)
	if !v.snapshot.Root().Contains(names[0]) {
		return false // the link leads to foreign code
	}
	// Pyright enters a directory once, however many symlinks lead to it. Its real name is the most useful.
	names = slices.DeleteFunc(names, func(name fspath.Abs) bool { return !v.reportsName(name) })
	return len(names) > 0 && names[0] == path
}

// reportsName reports whether pyright would give findings under this name, if the file had no other.
func (v *view) reportsName(path fspath.Abs) bool {
	return v.snapshot.Root().Contains(path) && v.snapshot.Tree().Has(path) &&
		v.config.Tracks(path) && !v.config.Ignores(path) && v.config.FindsPast(path, v.isEnvironment)
}

// isEnvironment reports whether pyright's search passes over a directory of the workspace, because it has an activate script.
// Imports still resolve there, so the mirror holds its sources.
func (v *view) isEnvironment(dir fspath.Abs) bool {
	hasScript := func(name string) bool {
		return v.snapshot.Tree().Holds(dir, name) && osutil.Exists(dir.Child(name).Child("activate"))
	}
	return !dir.Contains(v.snapshot.Root()) && (hasScript("bin") || hasScript("Scripts"))
}
