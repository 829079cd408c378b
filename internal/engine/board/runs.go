package board

import (
	"slices"

	"shadowlens/internal/proposal"
	"shadowlens/internal/verify"
)

// maxRuns bounds the memory that results can take. The oldest goes first.
const maxRuns = 64

// PublishRun shows a run, or its next step. The previous result for the same subject stays until the run has one of its own,
// and so outlasts a run that is cancelled. gone is closed once the publisher can report no more, as when its process dies;
// an unfinished run then counts as cancelled. It may be nil. Unlike a process id, it holds across sandboxes.
func (b *Board) PublishRun(run *verify.Run, gone <-chan struct{}) {
	b.update(func(s *State) {
		isNewerResult := func(other *verify.Run) bool {
			return SameSubject(run, other) && other.Status != verify.Running && (other.ID == run.ID || other.Started.After(run.Started))
		}
		if slices.ContainsFunc(s.Runs, isNewerResult) {
			s.Runs = keep(s.Runs, func(other *verify.Run) bool { return other.ID != run.ID || other.Status != verify.Running })
			return
		}
		isResult := run.Status == verify.Passed || run.Status == verify.Failed
		s.Runs = keep(s.Runs, func(other *verify.Run) bool {
			return other.ID != run.ID && (!isResult || other.Status == verify.Running || !SameSubject(run, other))
		})
		if !isResult && run.Status != verify.Running {
			return
		}
		s.Runs = append(s.Runs, run)
		slices.SortStableFunc(s.Runs, func(a, b *verify.Run) int { return a.Started.Compare(b.Started) })
		for len(s.Runs) > maxRuns {
			oldest := max(0, slices.IndexFunc(s.Runs, func(r *verify.Run) bool { return r.Status != verify.Running }))
			s.Runs = slices.Delete(s.Runs, oldest, oldest+1)
		}
		if !isResult && gone != nil {
			b.keepers.Go(func() { b.keepWhileReported(run, gone) })
		}
	})
}

// SameSubject reports whether the later of two runs outdates the other: both are of one real tree,
// of one proposal, or of patches to one root that are no proposal's.
func SameSubject(a, b *verify.Run) bool {
	return a.Root == b.Root && a.Patched == b.Patched && a.ProposalID == b.ProposalID
}

// keepWhileReported withdraws one step of a run if its publisher goes, and returns once that step has left the board.
func (b *Board) keepWhileReported(run *verify.Run, gone <-chan struct{}) {
	for {
		state, changed := b.State()
		if !slices.Contains(state.Runs, run) {
			return
		}
		select {
		case <-changed:
		case <-gone:
			b.update(func(s *State) { s.Runs = keep(s.Runs, func(other *verify.Run) bool { return other != run }) })
			return
		case <-b.life.Done():
			return
		}
	}
}

// holdsSubjectOf is false for the run of a proposal that has ended.
func (s State) holdsSubjectOf(run *verify.Run) bool {
	return run.ProposalID == "" || slices.ContainsFunc(s.Proposals, func(p *proposal.Proposal) bool { return p.ID == run.ProposalID })
}
