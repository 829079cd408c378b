package lsp

import (
	"context"
	"time"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/verify"
)

const (
	// treeInterval is the least time between two polls of the verified trees.
	treeInterval = 5 * time.Second
	// After a scan, the next waits this many times as long as that one took, so a large tree is scanned less often.
	pollBackoff = 100
	// saveBackoff takes the place of pollBackoff after a save.
	saveBackoff = 4
)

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
