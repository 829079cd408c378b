package lsp

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/lsp/overlay"
)

// buffer is one version of an open file. It is immutable.
type buffer struct {
	uri     uri.URI
	path    fspath.Abs
	version int32
	content string
	// openID tells this opening of the file from earlier ones.
	openID int
	// outOfSync says that a change could not be read, so that content may not be the editor's.
	outOfSync bool
	// saved is the content when it was last known to be on disk, or "".
	saved string
	// text is computed on first use, since most buffers have no part in any proposal.
	text func() *overlay.Text
}

func (b buffer) withContent(content string) *buffer {
	b.content = content
	b.text = sync.OnceValue(func() *overlay.Text { return overlay.FromBuffer(content) })
	return &b
}

func (b *buffer) document() document {
	return document{uri: b.uri, path: b.path, text: b.text(), buffer: b}
}

func (s state) bufferIndex(address uri.URI) int {
	return slices.IndexFunc(s.buffers, func(b *buffer) bool { return b.uri == address })
}

func (s state) buffersWithout(address uri.URI) []*buffer {
	return slices.DeleteFunc(slices.Clone(s.buffers), func(b *buffer) bool { return b.uri == address })
}

// documentParams keeps the URI as a string, since uri.URI would change its escapes.
type documentParams struct {
	TextDocument struct {
		URI     string
		Version int32
		Text    string
	}
}

func (p documentParams) uri() uri.URI { return uri.URI(p.TextDocument.URI) }

func (s *server) didOpen(params documentParams) error {
	if path := pathOf(params.uri()); path != "" {
		var saved string
		if stored := s.disk.read(path); stored != nil {
			saved = stored.String()
		}
		s.change(func(state *state) {
			state.opened++
			opened := buffer{uri: params.uri(), path: path, version: params.TextDocument.Version, openID: state.opened, saved: saved}
			state.buffers = append(state.buffersWithout(opened.uri), opened.withContent(params.TextDocument.Text))
		})
	}
	return nil
}

func (s *server) didClose(params documentParams) error {
	s.change(func(state *state) { state.buffers = state.buffersWithout(params.uri()) })
	return nil
}

func (s *server) noteSaved(address uri.URI) {
	s.change(func(state *state) {
		if i := state.bufferIndex(address); i >= 0 {
			next := *state.buffers[i]
			next.saved = next.content
			state.buffers = slices.Clone(state.buffers)
			state.buffers[i] = &next
		}
	})
}

type position struct{ Line, Character uint32 }

type contentChange struct {
	// Range is nil when Text is the whole content.
	Range *struct{ Start, End position }
	Text  string
}

type didChangeParams struct {
	documentParams
	ContentChanges json.RawMessage
}

func (s *server) didChange(params didChangeParams) error {
	var changes []contentChange
	err := json.Unmarshal(params.ContentChanges, &changes)
	s.change(func(state *state) {
		i := state.bufferIndex(params.uri())
		if i < 0 {
			err = errors.New("the document is not an open file")
			return
		}
		next := *state.buffers[i]
		next.version = params.TextDocument.Version
		if err != nil {
			next.outOfSync = true
			changes = nil
		}
		for _, change := range changes {
			next.content = change.applyTo(next.content, state.client.unit)
			next.outOfSync = next.outOfSync && change.Range != nil // the whole text brings it back in sync
		}
		state.buffers = slices.Clone(state.buffers)
		state.buffers[i] = next.withContent(next.content)
	})
	return err
}

func (c contentChange) applyTo(content string, unit text.Unit) string {
	if c.Range == nil {
		return c.Text
	}
	start, end := offset(content, c.Range.Start, unit), offset(content, c.Range.End, unit)
	return content[:min(start, end)] + c.Text + content[max(start, end):]
}

// offset returns the byte offset of a position. A position past the end of its line, or of the text, is clamped to that end.
func offset(content string, at position, unit text.Unit) int {
	rest := content
	for line := uint32(0); ; line++ {
		end := strings.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		switch {
		case line == at.Line:
			return len(content) - len(rest) + text.Convert(rest[:end], int(at.Character), unit, text.Bytes)
		case end == len(rest):
			return len(content)
		case strings.HasPrefix(rest[end:], "\r\n"):
			end++
		}
		rest = rest[end+1:]
	}
}

func (s *server) didSave(params documentParams) error {
	s.noteSaved(params.uri())
	s.treesChanged.wake()
	s.turnsChanged.wake()
	if len(s.view().proposals) > 0 {
		s.tasks.Go(func() { _ = s.Service.Saved(s.workCtx) }) // without it, the next poll sees the change
	}
	return nil
}
