package turn

import (
	"context"
	"encoding/json"
	"os"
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
	return n.turn.withLock(ctx, func() error { return createUnlessThere(n.turn.path(n.prefix, key), encoded) })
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
