package lsp

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"shadowlens/internal/api"
	"shadowlens/internal/verify"
)

// verifications holds the runs that this process has started and that have not ended. It is safe for concurrent use.
type verifications struct {
	mu sync.Mutex // guards the rest
	// active is keyed by the token of the run's progress bar.
	active  map[string]verification
	started int
}

type verification struct {
	request verify.Request
	cancel  context.CancelFunc
}

// add returns the token of the new run, or false if the same request is under way.
func (vs *verifications) add(request verify.Request, cancel context.CancelFunc) (token string, added bool) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for _, other := range vs.active {
		hasSameSubject := other.request.Dir == request.Dir && other.request.Proposal == request.Proposal
		if hasSameSubject && other.request.Affected == request.Affected {
			return "", false
		}
	}
	vs.started++
	token = fmt.Sprintf("%s/verify/%d", name, vs.started)
	vs.active[token] = verification{request, cancel}
	return token, true
}

func (vs *verifications) remove(token string) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	delete(vs.active, token)
}

func (vs *verifications) cancel(params struct{ Token string }) error {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if run, ok := vs.active[params.Token]; ok {
		run.cancel()
	}
	return nil
}

// cancelReplaced ends the runs of each proposal whose author has made another.
func (vs *verifications) cancelReplaced(proposals []*api.Proposal) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for _, run := range vs.active {
		tested := run.request.Proposal
		replaces := func(p *api.Proposal) bool {
			return p.Root == tested.Root && p.Author.ID == tested.Author.ID && p.ID != tested.ID
		}
		if tested != nil && slices.ContainsFunc(proposals, replaces) {
			run.cancel()
		}
	}
}
