package engine

import (
	"slices"

	"shadowlens/internal/patch"
	"shadowlens/internal/python/suppress"
	"shadowlens/internal/report"
)

// suppressions returns what a patch does to silence the checkers, not redacted.
// A deletion and a creation that amount to a rename count as one.
func suppressions(changes []patch.Change) []report.Suppression {
	moved := moves(changes)
	left, entered := map[string]bool{}, map[string]bool{}
	for _, move := range moved {
		left[move.OldPath], entered[move.NewPath] = true, true
	}
	others := slices.DeleteFunc(slices.Clone(changes), func(c patch.Change) bool {
		return c.NewPath == "" && left[c.OldPath] || c.OldPath == "" && entered[c.NewPath]
	})
	return suppress.Added(append(others, moved...))
}
