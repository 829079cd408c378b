// Package board holds what editors show of the agents' work, and tells its watchers when that changes.
package board

import (
	"context"
	"slices"
	"sync"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// maxProposals bounds the memory that authors who never come back can take. The oldest goes first.
const maxProposals = 64

// Board is safe for concurrent use.
type Board struct {
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu    sync.Mutex // guards state and changed
	state api.State
	// changed is closed, and replaced, whenever state is.
	changed chan struct{}
}

// New returns an empty Board that must be closed.
func New() *Board {
	b := &Board{changed: make(chan struct{})}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Close ends the watchers.
func (b *Board) Close() {
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.workers.Wait()
}

// State returns the present state, and a channel that is closed once it is out of date.
func (b *Board) State() (api.State, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.changed
}

// update replaces the state. change must build new lists, since watchers still hold the old ones.
func (b *Board) update(change func(*api.State)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return
	}
	change(&b.state)
	b.state.Runs = lists.Filter(b.state.Runs, func(run *api.Run) bool { return holdsSubjectOf(b.state, run) })
	close(b.changed)
	b.changed = make(chan struct{})
}

// Watch calls show with the state of the workspaces in or above the folders: at once, and after each change, until ctx ends.
// A slow show delays nobody else. It skips to the latest state.
func (b *Board) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	var shown *api.State
	for {
		state, changed := b.State()
		state = SeenFrom(state, folders)
		if shown == nil || !equal(*shown, state) {
			shown = &state
			show(state)
		}
		select {
		case <-changed:
		case <-b.life.Done():
			return api.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Publish puts a proposal in the place of its author's last one in that workspace, unless that one is newer.
func (b *Board) Publish(p *api.Proposal) {
	sameAuthor := func(other *api.Proposal) bool { return other.Root == p.Root && other.Author.ID == p.Author.ID }
	b.update(func(s *api.State) {
		i := slices.IndexFunc(s.Proposals, sameAuthor)
		if i >= 0 && (s.Proposals[i].ID == p.ID || s.Proposals[i].Made.After(p.Made)) {
			return
		}
		s.Proposals = append(lists.Filter(s.Proposals, func(other *api.Proposal) bool { return !sameAuthor(other) }), p)
		s.Proposals = s.Proposals[max(0, len(s.Proposals)-maxProposals):]
		s.Ended = lists.Filter(s.Ended, func(e api.Ending) bool { return e.Root != p.Root || e.Author.ID != p.Author.ID })
	})
}

// Replace puts the next version of a proposal in its place, and sets its Version. It is false if the proposal has changed or ended since.
func (b *Board) Replace(p, next *api.Proposal) (replaced bool) {
	b.update(func(s *api.State) {
		if i := slices.Index(s.Proposals, p); i >= 0 {
			next.Version = p.Version + 1
			s.Proposals = slices.Clone(s.Proposals)
			s.Proposals[i] = next
			replaced = true
		}
	})
	return replaced
}

// Outdate says that a proposal's verdict is to be renewed.
func (b *Board) Outdate(id string) {
	b.update(func(s *api.State) {
		if i := slices.IndexFunc(s.Proposals, func(p *api.Proposal) bool { return p.ID == id }); i >= 0 && !s.Proposals[i].Rechecking {
			next := *s.Proposals[i]
			next.Rechecking = true
			next.Version++
			s.Proposals = slices.Clone(s.Proposals)
			s.Proposals[i] = &next
		}
	})
}

// Proposal returns the proposal with that id, or nil if it has ended.
func (b *Board) Proposal(id string) *api.Proposal {
	state, _ := b.State()
	return state.Proposal(id)
}

// Dismiss ends a proposal, or forgets why it has ended. Given the id of a run that has ended, it forgets that.
func (b *Board) Dismiss(id string) {
	b.update(func(s *api.State) {
		s.Proposals = lists.Filter(s.Proposals, func(p *api.Proposal) bool { return p.ID != id })
		s.Ended = lists.Filter(s.Ended, func(e api.Ending) bool { return e.ID != id })
		s.Runs = lists.Filter(s.Runs, func(run *api.Run) bool { return run.ID != id || run.Status == api.Running })
	})
}

// Withdraw ends the proposals of the author with that id.
func (b *Board) Withdraw(author string) {
	b.update(func(s *api.State) {
		s.Proposals = lists.Filter(s.Proposals, func(p *api.Proposal) bool { return p.Author.ID != author })
	})
}

// Advance shows a check, or its next step.
func (b *Board) Advance(check api.Check) {
	b.update(func(s *api.State) {
		s.Checks = slices.Clone(s.Checks)
		if i := slices.IndexFunc(s.Checks, func(c api.Check) bool { return c.ID == check.ID }); i >= 0 {
			s.Checks[i] = check
		} else {
			s.Checks = append(s.Checks, check)
		}
	})
}

// Finish takes a check off the board.
func (b *Board) Finish(id string) {
	b.update(func(s *api.State) { s.Checks = lists.Filter(s.Checks, func(c api.Check) bool { return c.ID != id }) })
}
