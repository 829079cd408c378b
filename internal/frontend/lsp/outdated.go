package lsp

import (
	"context"
	"time"

	"shadowlens/internal/verify"
)

const (
	// treeInterval is the least time between two unprompted looks at the verified trees.
	treeInterval = 5 * time.Second
	// After a look, the next waits this many times as long as it took: so a large tree is polled less often.
	pollRest, saveRest = 100, 4
)

func (s *server) didSave(ignored) error {
	s.rescan.wake()
	return nil
}

// watchTrees finds the results whose files have changed: after a save, when a result arrives, and now and then.
func (s *server) watchTrees(ctx context.Context) {
	for ctx.Err() == nil {
		runs, began := s.view().runs, time.Now()
		s.survive("looking for changed files", func() {
			outdated := s.findOutdated(ctx, runs)
			s.change(func(state *state) { state.outdated = outdated })
		})
		took := time.Since(began)
		var poll <-chan time.Time
		if len(runs) > 0 {
			poll = time.After(max(treeInterval, pollRest*took))
		}
		pause(ctx, saveRest*took)
		select {
		case <-s.rescan:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

func (s *server) findOutdated(ctx context.Context, runs []*run) map[string]bool {
	outdated, fingerprints := map[string]bool{}, map[string]string{}
	for _, r := range runs {
		if !r.ended() || r.Fingerprint == "" {
			continue
		}
		now, done := fingerprints[string(r.Root)]
		if !done {
			var err error
			if now, err = verify.Fingerprint(ctx, string(r.Root)); err != nil {
				s.Log.Debug().Err(err).Str("root", string(r.Root)).Msg("the tree cannot be read, and counts as changed")
			}
			fingerprints[string(r.Root)] = now
		}
		outdated[r.ID] = now != r.Fingerprint
	}
	return outdated
}
