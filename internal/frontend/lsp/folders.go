package lsp

import (
	"slices"

	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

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

type didChangeFoldersParams struct {
	Event struct{ Added, Removed []folderParam }
}

func (s *server) didChangeFolders(params didChangeFoldersParams) error {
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
			err := s.Service.Warm(s.workCtx, s.targetAt(f.path))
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
	return lists.Union(dirs)
}
