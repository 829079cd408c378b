package env

import (
	"slices"
	"sync"
)

// maxCached bounds a cache. It is well above the number of workspaces that stay warm.
const maxCached = 32

// cache keeps the most recently used values, each for as long as the files that it came from stay the same.
type cache[K comparable, V any] struct {
	// mu guards entries. It is never held while the disk is read or a process runs.
	mu sync.Mutex
	// entries has the most recently used last.
	entries []cached[K, V]
}

type cached[K comparable, V any] struct {
	key   K
	value V
	seen  *observer
}

func (c *cache[K, V]) get(key K, load func(*observer) (V, error)) (V, error) {
	hasKey := func(e cached[K, V]) bool { return e.key == key }
	var entry cached[K, V]
	c.mu.Lock()
	if i := slices.IndexFunc(c.entries, hasKey); i >= 0 {
		entry = c.entries[i]
	}
	c.mu.Unlock()

	if entry.seen == nil || !entry.seen.unchanged() {
		seen := newObserver()
		value, err := load(seen)
		if err != nil {
			return value, err
		}
		entry = cached[K, V]{key, value, seen}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(slices.DeleteFunc(c.entries, hasKey), entry)
	c.entries = slices.Delete(c.entries, 0, max(0, len(c.entries)-maxCached))
	return entry.value, nil
}
