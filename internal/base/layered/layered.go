// Package layered provides an immutable map that is cheap to change and that carries an index of its values.
package layered

import (
	"iter"
	"maps"
	"slices"
	"sync"
)

// growth is the least ratio between the sizes of two neighbouring layers, once they have been merged.
const growth = 8

// Map is an immutable map from strings to pointers. It is safe for concurrent use.
//
// It is a short stack of layers, in which a newer layer overrides an older one.
// Each layer has an index of type X, which is built on first use and shared by all the maps that hold the layer.
type Map[V, X any] struct {
	build func(map[string]*V) X
	// layers has the oldest first.
	layers []*layer[V, X]
	// merged returns the same content in fewer layers. It is computed once, however many maps are derived from this one.
	merged func() []*layer[V, X]
}

type layer[V, X any] struct {
	// values holds nil for a deleted key.
	values map[string]*V
	index  func() X
}

// New returns a map with a copy of the values. build makes the index of one layer, and must not change its argument.
func New[V, X any](values map[string]*V, build func(map[string]*V) X) *Map[V, X] {
	empty := &Map[V, X]{build: build, merged: func() []*layer[V, X] { return nil }}
	return empty.With(values)
}

// With returns the map with some keys set or, for nil, deleted. Its amortized cost depends on the changes, not on the map.
func (m *Map[V, X]) With(changes map[string]*V) *Map[V, X] {
	if len(changes) == 0 {
		return m
	}
	next := &Map[V, X]{build: m.build, layers: append(slices.Clip(m.merged()), m.newLayer(maps.Clone(changes)))}
	next.merged = sync.OnceValue(next.merge)
	return next
}

func (m *Map[V, X]) newLayer(values map[string]*V) *layer[V, X] {
	build := m.build // The layer must not keep m alive.
	return &layer[V, X]{values, sync.OnceValue(func() X {
		present := maps.Clone(values)
		maps.DeleteFunc(present, isDeleted)
		return build(present)
	})}
}

func isDeleted[V any](_ string, value *V) bool { return value == nil }

func (m *Map[V, X]) merge() []*layer[V, X] {
	layers := slices.Clone(m.layers)
	for n := len(layers); n > 1 && len(layers[n-2].values) < growth*len(layers[n-1].values); n-- {
		values := maps.Clone(layers[n-2].values)
		maps.Copy(values, layers[n-1].values)
		if n == 2 { // No older layer is left to override.
			maps.DeleteFunc(values, isDeleted)
		}
		layers = slices.Replace(layers, n-2, n, m.newLayer(values))
	}
	return layers
}

// Get returns the value of a key, or nil.
func (m *Map[V, X]) Get(key string) *V {
	for _, l := range slices.Backward(m.layers) {
		if value, ok := l.values[key]; ok {
			return value
		}
	}
	return nil
}

// All yields each key once with its value, in no particular order.
func (m *Map[V, X]) All() iter.Seq2[string, *V] {
	return func(yield func(string, *V) bool) {
		for i, l := range m.layers {
			newer := m.layers[i+1:]
			for key, value := range l.values {
				overridden := slices.ContainsFunc(newer, func(n *layer[V, X]) bool { _, ok := n.values[key]; return ok })
				if value != nil && !overridden && !yield(key, value) {
					return
				}
			}
		}
	}
}

// Indexes yields the index of each layer.
// An index also covers values that a newer layer has replaced, so compare what it gives with Get.
func (m *Map[V, X]) Indexes() iter.Seq[X] {
	return func(yield func(X) bool) {
		for _, l := range m.layers {
			if !yield(l.index()) {
				return
			}
		}
	}
}
