package ruff

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
)

// maxCleanRuns allows for the disk and a few patches on it.
const maxCleanRuns = 4

// cleanRun is a run in which ruff found nothing.
type cleanRun struct {
	tree          vfs.Tree
	fingerprint   string
	paths, opened []fspath.Abs
}

// cleanRuns holds the latest ones.
// An agent's next patch mostly starts from a state that has just been linted, which saves one run of the two.
type cleanRuns struct{ runs lists.Recent[cleanRun] }

// remember notes a side that has been linted, if it is clean. Only a source's content is in the tree.
func (c *cleanRuns) remember(part *side, paths []fspath.Abs) {
	isUnscanned := func(path fspath.Abs) bool { return !python.IsSource(path) }
	if len(part.findings) == 0 && !slices.ContainsFunc(paths, isUnscanned) {
		tree := part.withoutUnseenDirs(part.snapshot.Tree(), paths)
		c.runs.Add(cleanRun{tree: tree, fingerprint: part.config.Fingerprint, paths: paths, opened: part.opened}, maxCleanRuns)
	}
}

// recall fills in a side that is known to be clean, and reports whether it is.
func (c *cleanRuns) recall(part *side, paths []fspath.Abs) bool {
	tree := part.withoutUnseenDirs(part.snapshot.Tree(), paths)
	known, isClean := c.runs.Find(func(run cleanRun) bool {
		return run.fingerprint == part.config.Fingerprint && slices.Equal(run.paths, paths) && len(vfs.Diff(run.tree, tree)) == 0
	})
	if isClean {
		part.opened = known.opened
	}
	return isClean
}
