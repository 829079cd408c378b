package lsp

import (
	"context"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
)

const watchRetryDelay = time.Second

type folderParam struct{ URI string }

type folder struct {
	uri     uri.URI
	path    fspath.Abs
	aliases []dirAlias
}

// addFolders returns a new list. It leaves out repeats, URIs that name no local path, and the top directory.
func addFolders(folders []folder, added []folderParam) []folder {
	folders = slices.Clone(folders)
	for _, param := range added {
		address := uri.URI(param.URI)
		path := pathOf(address)
		if path != "" && path != fspath.Top && !slices.ContainsFunc(folders, func(f folder) bool { return f.uri == address }) {
			folders = append(folders, folder{address, path, aliasesOf(address)})
		}
	}
	return folders
}

func (s *server) didChangeFolders(params struct {
	Event struct{ Added, Removed []folderParam }
},
) error {
	s.change(func(state *state) {
		kept := slices.Clone(state.folders)
		for _, gone := range addFolders(nil, params.Event.Removed) {
			i := slices.IndexFunc(kept, func(f folder) bool { return f.uri == gone.uri })
			if i < 0 {
				i = slices.IndexFunc(kept, func(f folder) bool { return f.path == gone.path })
			}
			if i >= 0 {
				kept = slices.Delete(kept, i, i+1)
			}
		}
		state.folders = addFolders(kept, params.Event.Added)
		if s.phase == running {
			s.warm(state.folders[len(kept):])
		}
	})
	return nil
}

func (s *server) warm(folders []folder) {
	for _, f := range folders {
		s.tasks.Go(func() {
			err := s.Service.Warm(s.workCtx, api.Target{Caller: s.Caller, Root: f.path.OS()})
			if err != nil && s.workCtx.Err() == nil {
				s.Log.Warn().Err(err).Str("folder", f.path.OS()).Msg("the folder was not warmed")
			}
		})
	}
}

// directories lists what to watch: the folders or, in an editor that has none, the directories of the open files.
func (s state) directories() []fspath.Abs {
	var dirs []fspath.Abs
	for _, f := range s.folders {
		dirs = append(dirs, f.path)
	}
	if len(dirs) == 0 {
		for _, b := range s.buffers {
			dirs = append(dirs, b.path.Dir())
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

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
