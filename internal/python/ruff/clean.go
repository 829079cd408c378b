package ruff

import (
	"slices"

	"shadowlens/internal/base/fspath"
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

// cleanRuns holds the latest ones, the newest last.
// An agent's next patch mostly starts from a state that has just been linted, which saves one run of the two.
type cleanRuns struct{ runs []cleanRun }

// remember notes a side that has been linted, if it is clean. Only a source's content is in the tree.
func (c *cleanRuns) remember(part *side, paths []fspath.Abs) {
	isUnscanned := func(path fspath.Abs) bool { return !python.IsSource(path) }
	if len(part.findings) == 0 && !slices.ContainsFunc(paths, isUnscanned) {
		tree := part.withoutUnseenDirs(part.snapshot.Tree(), paths)
		c.add(cleanRun{tree: tree, fingerprint: part.config.Fingerprint, paths: paths, opened: part.opened})
	}
}

// recall fills in a side that is known to be clean, and reports whether it is.
func (c *cleanRuns) recall(part *side, paths []fspath.Abs) bool {
	tree := part.withoutUnseenDirs(part.snapshot.Tree(), paths)
	for i, run := range c.runs {
		if run.fingerprint == part.config.Fingerprint && slices.Equal(run.paths, paths) && len(vfs.Diff(run.tree, tree)) == 0 {
			part.opened = run.opened
			c.runs = slices.Delete(c.runs, i, i+1)
			c.add(run)
			return true
		}
	}
	return false
}

func (c *cleanRuns) add(run cleanRun) {
	c.runs = append(c.runs[max(0, len(c.runs)+1-maxCleanRuns):], run)
}
