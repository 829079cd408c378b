package pyright

import (
	"context"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// requestReading is how many bytes of libraries a request reads. The rest is left to the background.
// Until that is done, every changed member counts as a change to its whole class.
const requestReading = 4 << 20

// library is what is known of the libraries under one setup.
type library struct {
	setup  string
	reader *narrow.Reader
	// lastTree is the last tree of whose imports the reader was told.
	lastTree vfs.Tree
}

// libraryFacts describes the libraries that the views import, or is nil if that takes more than limit bytes to learn.
// The views share a setup.
func (s *session) libraryFacts(ctx context.Context, caller check.Env, limit int, views ...*view) *narrow.LibraryFacts {
	l := &s.library
	if first := views[0]; l.reader == nil || l.setup != first.setup {
		var stdlib fspath.Abs
		server, err := s.backend.sync(ctx, caller, first, skipReload)
		if err == nil {
			stdlib, err = server.stdlib(ctx)
		}
		if err != nil {
			s.backend.Log.Debug().Err(err).Msg("the libraries cannot be read") // the check will meet any real fault itself
			return nil
		}
		*l = library{setup: first.setup, reader: narrow.NewReader(stdlib.OS(), first.libraries)}
	}
	for _, v := range views {
		for _, change := range vfs.Diff(l.lastTree, v.files) {
			if module := v.module(change.Path); module != nil {
				l.reader.Want(module)
			}
		}
		l.lastTree = v.files
	}
	return l.reader.Read(ctx, limit)
}
