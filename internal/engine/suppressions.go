package engine

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
	"shadowlens/internal/python/suppress"
)

// suppressions returns what a patch does to silence the checkers, not redacted.
// A deletion and a creation that amount to a rename count as one.
func suppressions(changes []patch.Change) []api.Suppression {
	moved := moves(changes)
	left, entered := map[string]bool{}, map[string]bool{}
	for _, move := range moved {
		left[string(move.OldPath)], entered[string(move.NewPath)] = true, true
	}
	others := slices.DeleteFunc(slices.Clone(changes), func(c patch.Change) bool {
		return c.NewPath == "" && left[string(c.OldPath)] || c.OldPath == "" && entered[string(c.NewPath)]
	})
	return suppress.Added(append(others, moved...))
}
