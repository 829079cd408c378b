package lsp

import (
	"errors"
	"sync"
)

var errNotPreviewed = errors.New("it is not the patch that you last previewed, and may have replaced that one; " +
	"preview it, or apply again to take it unseen")

// lastPreviewed keeps the user from applying a patch by surprise. The user previews patch A, the agent replaces it with B,
// and the user asks to apply the latest patch: the first try is refused, and the second applies B.
// It is safe for concurrent use.
type lastPreviewed struct {
	mu sync.Mutex // guards id
	// id names the proposal that the user last previewed or was warned about. It is "" if there is none.
	id string
}

func (l *lastPreviewed) set(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.id = id
}

// confirm fails, once for each proposal, if the user last previewed a different one.
func (l *lastPreviewed) confirm(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.id == "" || l.id == id {
		return nil
	}
	l.id = id
	return errNotPreviewed
}

// forget is called when the user applies or dismisses a proposal. A preview of another live proposal is still remembered.
func (l *lastPreviewed) forget(v *view, endedID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := v.proposal(target{ProposalID: l.id}); err != nil || l.id == endedID {
		l.id = ""
	}
}
