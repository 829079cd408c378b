package turn

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// noteRoot notes, for the whole session, that an edit or the agent's directory has named a root.
func (t *Turn) noteRoot(root fspath.Abs) error {
	if file := t.path(namedKind, root.OS()); !osutil.Exists(file) {
		return createUnlessThere(file, []byte(root))
	}
	return nil
}

// othersWorktrees returns those of some nested worktrees that the session has never named, or that have been removed.
func (t *Turn) othersWorktrees(worktrees []fspath.Abs) []fspath.Abs {
	var named []fspath.Abs
	for _, file := range list(t.dir, namedKind) {
		if root, err := osutil.ReadFile(file); err == nil {
			named = append(named, fspath.Abs(root))
		}
	}
	return slices.DeleteFunc(slices.Clone(worktrees), func(worktree fspath.Abs) bool {
		return osutil.IsDir(worktree) && slices.ContainsFunc(named, worktree.Contains)
	})
}
