package lsp

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/frontend/lsp/overlay"
)

const watchRetryDelay = time.Second

// watchBoard follows the service's board, and starts over when the directories change.
func (s *server) watchBoard(ctx context.Context) {
	for ctx.Err() == nil {
		watchCtx, cancel := context.WithCancel(ctx)
		s.mu.Lock()
		dirs := s.state.directories()
		s.watched = dirs
		s.restartWatch = cancel
		s.mu.Unlock()
		if err := s.Service.Watch(watchCtx, dirs, s.receiveBoard); watchCtx.Err() == nil {
			s.Log.Warn().Err(err).Msg("the watch for proposals broke off")
			s.receiveBoard(api.State{})
			_ = clock.Sleep(watchCtx, watchRetryDelay)
		}
		cancel()
	}
}

// receiveBoard stores a state of the board. It reuses the overlays of the proposals that it knows already.
func (s *server) receiveBoard(next api.State) {
	before := s.view()
	known := before.proposals
	var proposals []*overlay.Proposal
	for _, p := range next.Proposals {
		isSame := func(k *overlay.Proposal) bool { return k.ID == p.ID && k.Version == p.Version }
		if i := slices.IndexFunc(known, isSame); i >= 0 {
			proposals = append(proposals, known[i])
		} else {
			s.withRecover("arranging a proposal", func() { proposals = append(proposals, overlay.New(p, s.Files)) })
		}
	}
	runs := s.locateRuns(next.Runs, before.runs, proposals)
	s.change(func(state *state) {
		if !slices.Equal(state.proposals, proposals) {
			state.revision++
		}
		state.checks = next.Checks
		state.proposals = proposals
		state.runs = runs
		state.ended = next.Ended
	})
	s.announceEndings(before, next.Ended)
	s.verifications.cancelReplaced(next.Proposals)
	s.markBoardReceived()
	// The run of a proposal is located anew with each version of that, so a change that the board has seen leads to a look too.
	if slices.ContainsFunc(runs, func(r *locatedRun) bool { return r.ended() && !slices.Contains(before.runs, r) }) {
		s.treesChanged.wake()
	}
	s.checksChanged.wake()
	s.turnsChanged.wake()
}
