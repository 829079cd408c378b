package pyright

import (
	"context"

	"shadowlens/internal/check"
	"shadowlens/internal/python/pyright/narrow"
)

// requestReading is how many bytes of libraries a request reads. The rest is left to the background, and until
// that is done every changed member counts as a change to its whole class.
const requestReading = 4 << 20

// library is what is known of the libraries under one setup.
type library struct {
	setup  string
	reader *narrow.Reader
	// asked holds the modules whose imports the reader has been told of.
	asked map[string]*narrow.Module
}

// vocabulary returns that of the libraries which the views import, or nil if it takes more than limit bytes to learn.
// The views share a setup.
func (c *Checker) vocabulary(ctx context.Context, setting check.Setting, limit int, views ...*view) *narrow.Vocabulary {
	l := &c.library
	if first := views[0]; l.reader == nil || l.setup != first.setup {
		var stdlib string
		server, err := c.backend.show(ctx, setting, first)
		if err == nil {
			stdlib, err = server.Stdlib(ctx)
		}
		if err != nil {
			c.backend.log.Debug().Err(err).Msg("the libraries cannot be read") // the check will meet any real fault itself
			return nil
		}
		*l = library{setup: first.setup, reader: narrow.NewReader(stdlib, first.libraries), asked: map[string]*narrow.Module{}}
	}
	for _, v := range views {
		for path, module := range v.modules {
			if l.asked[path] != module {
				l.asked[path] = module
				l.reader.Want(module)
			}
		}
	}
	return l.reader.Read(ctx, limit)
}
