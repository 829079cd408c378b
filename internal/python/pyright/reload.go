package pyright

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// layoutChanges returns the paths that come or go.
func layoutChanges(changes []vfs.Change) (paths []fspath.Abs) {
	for _, change := range changes {
		if change.Kind != vfs.Modified {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// canSkipReload reports whether some paths, which come or go between two views, matter only to a check of themselves.
func canSkipReload(from, to *view, paths []fspath.Abs) bool {
	isOther := func(path fspath.Abs) bool {
		return !to.isPlainModule(path) || from.files.HasDir(path) || to.files.HasDir(path)
	}
	return len(paths) == 0 || !slices.ContainsFunc(paths, isOther) && !mayBeImported(from, to, paths)
}

// mayBeImported reports whether a file of either view may import one of the sources, directly or not.
func mayBeImported(from, to *view, sources []fspath.Abs) bool {
	readers, all := narrow.Readers(from.program, to.program, fspath.Strings(sources))
	return all || len(readers) > 0 || len(from.scripts)+len(to.scripts) > 0 // a script's imports are not in the graph
}
