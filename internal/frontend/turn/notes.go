package turn

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Notes are values that one hook leaves for the turn's other hooks, each under a key.
type Notes[T any] struct {
	turn   *Turn
	prefix string
}

// NotesOn returns a turn's notes on one topic.
func NotesOn[T any](t *Turn, topic string) Notes[T] {
	return Notes[T]{turn: t, prefix: noteKind + digest(topic) + "-"}
}

// Add leaves a note, unless the key has one already.
func (n Notes[T]) Add(ctx context.Context, key string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	err = n.turn.share(ctx, func() error { return osutil.CreateAtomic(n.turn.path(n.prefix, key), encoded, 0o600) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// All returns the notes that can be read, in no particular order.
func (n Notes[T]) All() (values []T) {
	for _, file := range list(n.turn.dir, n.prefix) {
		var value T
		if readJSON(file, &value) {
			values = append(values, value)
		}
	}
	return values
}

// Remove reports whether the key had a note. Of several processes that remove one, only one is told so.
func (n Notes[T]) Remove(key string) bool { return os.Remove(n.turn.path(n.prefix, key).OS()) == nil }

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
