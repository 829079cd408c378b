package lsp

import (
	"errors"
	"sync"
)

var errUnseen = errors.New("it is not the patch that you last previewed, and may have replaced that one; " +
	"preview it, or apply again to take it unseen")

// attention remembers which proposal the person has in mind, so that an apply that names none cannot take another unawares.
// It is safe for concurrent use.
type attention struct {
	mu sync.Mutex // guards id
	// id is that of the proposal last previewed or warned of, or "".
	id string
}

func (a *attention) turnTo(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.id = id
}

// confirm fails if the person has another proposal in mind. The failure is their warning, so it comes once for each proposal.
func (a *attention) confirm(id string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.id == "" || a.id == id {
		return nil
	}
	a.id = id
	return errUnseen
}

// release is told that the person has ended a proposal. Only another one that still stands stays in mind.
func (a *attention) release(v *view, ended string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := v.proposal(target{ProposalID: a.id}); err != nil || a.id == ended {
		a.id = ""
	}
}
