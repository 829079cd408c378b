package board

import (
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/lists"
)

// endingLife is how long editors are told of an ending.
const endingLife = 5 * time.Minute

// End takes a proposal off the board. Editors are told the reason, if there is one.
//
// They are told nothing of a hook's proposal. Its agent writes it at once, and often edits the same lines again a moment later.
func (b *Board) End(p *api.Proposal, reason string) {
	b.update(func(s *api.State) {
		if s.Proposal(p.ID) == nil {
			return
		}
		s.Proposals = lists.Filter(s.Proposals, func(other *api.Proposal) bool { return other.ID != p.ID })
		if reason != "" && !p.Author.IsHook() {
			ending := api.Ending{ID: p.ID, Author: p.Author, Root: p.Root, Reason: reason, At: time.Now()}
			s.Ended = append(slices.Clone(s.Ended[max(0, len(s.Ended)+1-maxProposals):]), ending)
		}
	})
}

// ForgetOldEndings drops the endings that editors have shown for long enough.
func (b *Board) ForgetOldEndings() {
	isRecent := func(e api.Ending) bool { return clock.Age(e.At) < endingLife }
	if state, _ := b.State(); len(lists.Filter(state.Ended, isRecent)) < len(state.Ended) {
		b.update(func(s *api.State) { s.Ended = lists.Filter(s.Ended, isRecent) })
	}
}
