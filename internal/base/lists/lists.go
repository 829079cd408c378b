// Package lists holds the operations on slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
)

// Union returns the items of all the lists, sorted and without repeats. It changes none of the lists.
func Union[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Map converts each item. It never returns nil, so an empty result is a list in JSON too.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Filter returns a new list of the items that pass a test. It is nil if none does.
func Filter[S ~[]T, T any](items S, keep func(T) bool) (kept S) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Strings returns a string that was decoded from TOML, YAML or JSON, or those of a decoded list.
func Strings(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, Strings(item)...)
		}
	}
	return found
}

// DifferingKeys returns the keys under which two maps differ, sorted. Neither may hold a zero value.
func DifferingKeys[K cmp.Ordered, V comparable](before, after map[K]V) (keys []K) {
	for key, value := range before {
		if after[key] != value {
			keys = append(keys, key)
		}
	}
	for key := range after {
		if _, existed := before[key]; !existed {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
