package lsp

import (
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/lsp/overlay"
)

// turnResult is what a check has made of a turn. It is immutable once the state has it.
type turnResult struct {
	// digest is that of the changes which were checked, or "" if none were.
	digest string
	made   time.Time
	// isFull is false for a quick check, which is narrowed and waits for no slow checker.
	isFull bool
	// hasFailed says that some workspace gave no whole answer, and isUnfinished that another try might get one.
	hasFailed, isUnfinished bool
	// breaksSettings says that the turn has left some settings such that no check can start.
	breaksSettings bool
	// doubts are the gaps that belong to no file and no checker.
	doubts []string

	// diff is the turn as a patch on its start.
	diff *overlay.Proposal
}

// hasWork reports whether there is something to mend.
func (r *turnResult) hasWork() bool {
	return r.breaksSettings || r.diff.Decision != api.ApplyPatch || len(r.diff.Suppressions) > 0
}

// afterPanic stands in for the result of a later check that has panicked.
func (r *turnResult) afterPanic(digest string) *turnResult {
	r = new(*r)
	r.digest = digest
	r.made = time.Now()
	r.isFull = true
	r.hasFailed = true
	r.doubts = []string{"a bug in shadowlens ended the check"}
	return r
}
