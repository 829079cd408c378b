package board

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/proposal"
	"shadowlens/internal/verify"
)

// State is all that an editor shows, at one moment. Each list starts with its oldest entry. It is immutable.
type State struct {
	Proposals []*proposal.Proposal `json:"proposals"`
	Checks    []Check              `json:"checks"`
	// Runs holds, for each real tree, proposal, and root's other patches, the latest result and any verification under way.
	Runs []*verify.Run `json:"runs"`
}

// Check is a validation that is under way.
type Check struct {
	ID     string          `json:"id"`
	Root   string          `json:"root"`
	Author proposal.Author `json:"author"`
	// Message names the step that it has reached. Total is 0 for a step that counts nothing.
	Message string `json:"message"`
	Done    int    `json:"done"`
	Total   int    `json:"total"`
}

// Results returns the runs that have ended.
func (s State) Results() []*verify.Run {
	return keep(s.Runs, func(r *verify.Run) bool { return r.Status != verify.Running })
}

// seenFrom keeps what belongs to workspaces in or above one of the folders.
func (s State) seenFrom(folders []string) State {
	sees := func(root string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool {
			return fspath.Abs(folder).Contains(fspath.Abs(root)) || fspath.Abs(root).Contains(fspath.Abs(folder))
		})
	}
	return State{
		Proposals: keep(s.Proposals, func(p *proposal.Proposal) bool { return sees(p.Root) }),
		Checks:    keep(s.Checks, func(c Check) bool { return sees(c.Root) }),
		Runs:      keep(s.Runs, func(r *verify.Run) bool { return sees(r.Root) }),
	}
}

func (s State) equal(other State) bool {
	return slices.Equal(s.Proposals, other.Proposals) && slices.Equal(s.Checks, other.Checks) && slices.Equal(s.Runs, other.Runs)
}

// keep returns a new list of the items that pass the test.
func keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
