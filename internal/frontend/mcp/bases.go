package mcp

import (
	"context"
	"slices"
	"sync"

	"shadowlens/internal/api"
)

// maxBases bounds the proposals that a connection remembers.
const maxBases = 16

// A base is a proposal that a patch can go on top of.
type base struct {
	proposal *api.Proposal
	// namedRoot is the root that the proposal's call gave, if any. A call that builds on it need not give that again.
	namedRoot string
}

// bases remembers a connection's latest proposals. Each attempt replaces the one before it on the board,
// and an agent may want to go back. It is safe for concurrent use.
type bases struct {
	mu sync.Mutex // guards the rest
	// remembered has the newest last.
	remembered []base
	// isSuperseded says that a patch which could not be checked has taken the newest off the board.
	isSuperseded bool
}

func (b *bases) remember(made base) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isSuperseded = false
	b.remembered = append(b.remembered, made)
	b.remembered = slices.Delete(b.remembered, 0, max(0, len(b.remembered)-maxBases))
}

func (b *bases) supersede() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isSuperseded = true
}

// recall returns a remembered base, and whether the connection has sent another patch since.
func (b *bases) recall(id string) (found base, replaced bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.remembered, func(other base) bool { return other.proposal.ID == id })
	if i < 0 {
		return base{}, false
	}
	found = b.remembered[i]
	isNewest := i == len(b.remembered)-1
	return found, !isNewest || b.isSuperseded
}

// find returns the base with an id. Admission tells whether it still fits the disk.
func (b *bases) find(ctx context.Context, service Service, id string) (base, error) {
	found, replaced := b.recall(id)
	if replaced {
		return found, nil
	}
	var err error
	found.proposal, err = service.Proposal(ctx, id)
	if err == nil && found.proposal == nil {
		err = api.Failf(api.BadArgument, "base_proposal_id %.80q is unknown, or has ended: a proposal ends when it is written or no longer fits, "+
			"when it is dismissed, and after 30 minutes. Send what is not written yet, without a base.", id)
	}
	return found, err
}
