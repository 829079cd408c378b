package lists

import "slices"

// Recent keeps the few items that were used last. The zero value is empty. It is not safe for concurrent use.
type Recent[T any] struct {
	// items has the latest first.
	items []T
}

// Add makes an item the latest, and drops the oldest ones beyond the limit.
func (r *Recent[T]) Add(item T, limit int) {
	r.items = slices.Insert(r.items[:min(len(r.items), limit-1)], 0, item)
}

// Find returns the latest item that matches, which then counts as the latest of all.
func (r *Recent[T]) Find(matches func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(r.items, matches)
	if i < 0 {
		return item, false
	}
	item = r.items[i]
	r.items = slices.Insert(slices.Delete(r.items, i, i+1), 0, item)
	return item, true
}
