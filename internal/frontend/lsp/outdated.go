package lsp

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/verify"
)

const (
	// treeInterval is the least time between two polls of the verified trees.
	treeInterval = 5 * time.Second
	// After a scan, the next waits this many times as long as that one took, so a large tree is scanned less often.
	pollBackoff, saveBackoff = 100, 4
)

func (s *server) didSave(params documentParams) error {
	s.noteSaved(params.uri())
	s.treesChanged.wake()
	s.turnsChanged.wake()
	if len(s.view().proposals) > 0 {
		s.tasks.Go(func() { _ = s.Service.Saved(s.workCtx) }) // without it, the next poll sees the change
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

// refitted returns a proposal as it fits the disk now. It asks the service, since a view may lag.
// isVerdictStale says that the editor has not shown a verdict for the files as they are now.
func (s *server) refitted(ctx context.Context, p *overlay.Proposal) (_ *overlay.Proposal, isVerdictStale bool, _ error) {
	switch live, err := s.Service.Proposal(ctx, p.ID); {
	case err != nil:
		return nil, false, err
	case live == nil:
		return nil, false, s.view().whyEnded(p.ID)
	case live.Revision != p.Revision:
		return overlay.New(live, s.Files), true, nil
	default:
		return p, p.Rechecking || live.Rechecking, nil
	}
}

// isProposed reports whether a patch is still proposed just as it was.
func (s *server) isProposed(p *overlay.Proposal) bool {
	live, _, err := s.refitted(s.workCtx, p)
	return err == nil && live == p
}

// isOutdated reports whether a run's files have changed since. The board may know that before the next look at the tree does.
func (v *view) isOutdated(r *locatedRun) bool {
	p := r.proposal
	return v.outdated[r.ID] || p != nil && (p.Rechecking || p.Revision != r.Revision)
}

// watchTrees finds the results whose files have changed: after a save, when a result arrives, and now and then.
func (s *server) watchTrees(ctx context.Context) {
	for ctx.Err() == nil {
		runs := s.view().runs
		began := time.Now()
		s.withRecover("looking for changed files", func() {
			outdated := s.findOutdated(ctx, runs)
			s.change(func(state *state) { state.outdated = outdated })
		})
		took := time.Since(began)
		var poll <-chan time.Time
		if len(runs) > 0 {
			poll = time.After(max(treeInterval, pollBackoff*took))
		}
		_ = clock.Sleep(ctx, saveBackoff*took)
		select {
		case <-s.treesChanged:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

func (s *server) findOutdated(ctx context.Context, runs []*locatedRun) map[string]bool {
	outdated := map[string]bool{}
	fingerprints := map[fspath.Abs]string{}
	for _, r := range runs {
		if !r.ended() || r.Fingerprint == "" {
			continue
		}
		now, done := fingerprints[r.Root]
		if !done {
			var err error
			if now, err = verify.Fingerprint(ctx, r.Root.OS()); err != nil {
				s.Log.Debug().Err(err).Str("root", r.Root.OS()).Msg("the tree cannot be read, and counts as changed")
			}
			fingerprints[r.Root] = now
		}
		outdated[r.ID] = now != r.Fingerprint
	}
	return outdated
}
