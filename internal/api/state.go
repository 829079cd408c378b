package api

import (
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// State is all that an editor shows, at one moment. Each list starts with its oldest entry. It is immutable.
type State struct {
	Proposals []*Proposal `json:"proposals"`
	Checks    []Check     `json:"checks"`
	// Runs holds, for each real tree, proposal, and root's other patches, the latest result and any verification under way.
	Runs []*Run `json:"runs"`
	// Ended holds the proposals that have lately ended for a reason that nobody chose.
	Ended []Ending `json:"ended"`
}

// Ending says why a proposal has ended.
type Ending struct {
	// ID is the proposal's.
	ID     string     `json:"id"`
	Author Author     `json:"author"`
	Root   fspath.Abs `json:"root"`
	// Reason completes the sentence "The patch has ended:".
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Check is a validation that is under way.
type Check struct {
	ID     string     `json:"id"`
	Root   fspath.Abs `json:"root"`
	Author Author     `json:"author"`
	// Message names the step that it has reached. Total is 0 for a step that counts nothing.
	Message string `json:"message"`
	Done    int    `json:"done"`
	Total   int    `json:"total"`
}

// Proposal returns the proposal with that id, or nil.
func (s State) Proposal(id string) *Proposal {
	if i := slices.IndexFunc(s.Proposals, func(p *Proposal) bool { return p.ID == id }); i >= 0 {
		return s.Proposals[i]
	}
	return nil
}

// Results returns the runs that have ended.
func (s State) Results() []*Run {
	return lists.Filter(s.Runs, func(run *Run) bool { return run.Status != Running })
}
