package python

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

// UnscannedRoots picks the outermost import roots that the workspace's own scan does not reach:
// those outside it, and those in a directory such as build. What the user has excluded stays out.
func UnscannedRoots(caller check.Env, snapshot *vfs.Snapshot, importRoots []string) (dirs, tooWide []fspath.Abs) {
	home := fspath.FromOS(config.Home(caller.Environ))
	byDefault := project.Project{Root: caller.Root, Config: config.Default(), Files: caller.Files}
	for _, written := range lists.Union(importRoots) {
		dir := fspath.FromOS(written)
		switch {
		case caller.Root.Contains(dir):
			if !snapshot.Tree().HasDir(dir) && byDefault.CheckTarget(snapshot.Rel(dir.Child("__init__.py"))) != nil {
				dirs = append(dirs, dir)
			}
		case slices.ContainsFunc(dirs, func(outer fspath.Abs) bool { return outer.Contains(dir) }):
		case dir == fspath.Top || dir.Contains(home):
			tooWide = append(tooWide, dir)
		default:
			dirs = append(dirs, dir)
		}
	}
	return dirs, tooWide
}
