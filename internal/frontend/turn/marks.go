package turn

import (
	"errors"
	"os"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Mark remembers a fact about the session, beyond this turn. A new mark clears away those of any session that have grown old.
func (t *Turn) Mark(fact string) error {
	if t.IsMarked(fact) {
		return nil
	}
	dir := t.markOf(fact).Dir()
	entries, _ := os.ReadDir(dir.OS()) // there need be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxIdle {
			_ = os.Remove(dir.Child(entry.Name()).OS()) // the next mark tries again
		}
	}
	return errors.Join(os.MkdirAll(dir.OS(), 0o700), os.WriteFile(t.markOf(fact).OS(), nil, 0o600))
}

// IsMarked reports whether Mark has been given the fact in this session.
func (t *Turn) IsMarked(fact string) bool { return osutil.Exists(t.markOf(fact)) }

func (t *Turn) markOf(fact string) fspath.Abs {
	return t.store.Child("marks").Child(digest(t.options.Session + fact))
}
