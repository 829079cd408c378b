package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
)

const rewatchDelay = time.Second

type folderParam struct{ URI string }

type folder struct {
	uri       uri.URI
	path      string
	spellings []spelling
}

// addFolders returns a new list. It leaves out repeats, and what is not a local directory below the root.
func addFolders(folders []folder, added []folderParam) []folder {
	folders = slices.Clone(folders)
	for _, param := range added {
		address := uri.URI(param.URI)
		path := realPath(address)
		if path != "" && path != "/" && !slices.ContainsFunc(folders, func(f folder) bool { return f.uri == address }) {
			folders = append(folders, folder{address, path, spellings(address)})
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
			if err := s.Service.Warm(s.work, api.Target{Caller: s.Caller, Root: f.path}); err != nil && s.work.Err() == nil {
				s.Log.Warn().Err(err).Str("folder", f.path).Msg("the folder was not warmed")
			}
		})
	}
}

// directories lists what to watch: the folders or, in an editor that has none, the directories of the open files.
func (s state) directories() []string {
	var dirs []string
	for _, f := range s.folders {
		dirs = append(dirs, f.path)
	}
	if len(dirs) == 0 {
		for _, b := range s.buffers {
			dirs = append(dirs, filepath.Dir(b.path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// watch follows the service's board, and starts over when the directories change.
func (s *server) watch(ctx context.Context) {
	for ctx.Err() == nil {
		round, cancel := context.WithCancel(ctx)
		s.mu.Lock()
		dirs := s.state.directories()
		s.watched, s.rewatch = dirs, cancel
		s.mu.Unlock()
		if err := s.Service.Watch(round, absolute(dirs), s.show); round.Err() == nil {
			s.Log.Warn().Err(err).Msg("the watch for proposals broke off")
			s.show(api.State{})
			pause(round, rewatchDelay)
		}
		cancel()
	}
}

// show takes in a state of the board.
func (s *server) show(next api.State) {
	before := s.view()
	known := before.proposals
	var proposals []*overlay.Proposal
	for _, p := range next.Proposals {
		if i := slices.IndexFunc(known, func(k *overlay.Proposal) bool { return k.ID == p.ID }); i >= 0 {
			proposals = append(proposals, known[i])
		} else {
			s.survive("arranging a proposal", func() { proposals = append(proposals, overlay.New(p, s.Files)) })
		}
	}
	runs := s.arrangeRuns(next.Runs, before.runs, proposals)
	s.change(func(state *state) {
		if !slices.Equal(state.proposals, proposals) {
			state.revision++
		}
		state.board, state.proposals, state.runs = next, proposals, runs
	})
	s.markInformed()
	if slices.ContainsFunc(runs, func(r *run) bool { return r.ended() && !slices.Contains(before.runs, r) }) {
		s.rescan.wake()
	}
	s.recheck.wake()
}

func absolute(dirs []string) (paths []fspath.Abs) {
	for _, dir := range dirs {
		paths = append(paths, fspath.Abs(dir))
	}
	return paths
}
