package board

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
)

// maxRuns bounds the memory that results can take. The oldest goes first.
const maxRuns = 64

// PublishRun shows a run, or its next step.
// The previous result for the same subject stays until the run has one of its own, so it outlasts a cancelled run.
//
// gone may be nil. It is closed once the publisher can report no more, and an unfinished run then counts as cancelled.
// A process id would not do, since it means nothing outside the publisher's sandbox.
func (b *Board) PublishRun(run *api.Run, gone <-chan struct{}) {
	b.update(func(s *api.State) {
		isNewerResult := func(other *api.Run) bool {
			isNewer := other.ID == run.ID || other.Started.After(run.Started)
			return isNewer && other.Status != api.Running && other.Replaces(run)
		}
		if slices.ContainsFunc(s.Runs, isNewerResult) {
			s.Runs = lists.Filter(s.Runs, func(other *api.Run) bool { return other.ID != run.ID || other.Status != api.Running })
			return
		}
		isResult := run.Status == api.Passed || run.Status == api.Failed
		s.Runs = lists.Filter(s.Runs, func(other *api.Run) bool {
			isOutdated := isResult && other.Status != api.Running && !other.Started.After(run.Started) && run.Replaces(other)
			return other.ID != run.ID && !isOutdated
		})
		if !isResult && run.Status != api.Running {
			return
		}
		s.Runs = append(s.Runs, run)
		slices.SortStableFunc(s.Runs, func(a, b *api.Run) int { return a.Started.Compare(b.Started) })
		for len(s.Runs) > maxRuns {
			oldest := max(0, slices.IndexFunc(s.Runs, func(r *api.Run) bool { return r.Status != api.Running }))
			s.Runs = slices.Delete(s.Runs, oldest, oldest+1)
		}
		if !isResult && gone != nil {
			b.workers.Go(func() { b.keepWhileReported(run, gone) })
		}
	})
}

// keepWhileReported withdraws one step of a run if its publisher goes, and returns once that step has left the board.
func (b *Board) keepWhileReported(run *api.Run, gone <-chan struct{}) {
	for {
		state, changed := b.State()
		if !slices.Contains(state.Runs, run) {
			return
		}
		select {
		case <-changed:
		case <-gone:
			b.update(func(s *api.State) { s.Runs = lists.Filter(s.Runs, func(other *api.Run) bool { return other != run }) })
			return
		case <-b.life.Done():
			return
		}
	}
}

// holdsSubjectOf is false for the run of a proposal that has ended.
func holdsSubjectOf(s api.State, run *api.Run) bool {
	return run.ProposalID == "" || s.Proposal(run.ProposalID) != nil
}
