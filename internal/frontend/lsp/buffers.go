package lsp

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/uri"

	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/lsp/overlay"
)

// buffer is one version of an open file. It is immutable.
type buffer struct {
	uri     uri.URI
	path    string
	version int32
	content string
	// opening tells this opening of the file from earlier ones.
	opening int
	// lost says that a change could not be read, so that content may not be the editor's.
	lost bool
	// text is put off, since most buffers have no part in any proposal.
	text func() *overlay.Text
}

func (b buffer) holding(content string) *buffer {
	b.content, b.text = content, sync.OnceValue(func() *overlay.Text { return overlay.FromBuffer(content) })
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

// documentParams keeps the URI as a string, since uri.URI would respell it.
type documentParams struct {
	TextDocument struct {
		URI     string
		Version int32
		Text    string
	}
}

func (p documentParams) uri() uri.URI { return uri.URI(p.TextDocument.URI) }

func (s *server) didOpen(params documentParams) error {
	if path := realPath(params.uri()); path != "" {
		s.change(func(state *state) {
			state.opened++
			opened := buffer{uri: params.uri(), path: path, version: params.TextDocument.Version, opening: state.opened}
			state.buffers = append(state.buffersWithout(opened.uri), opened.holding(params.TextDocument.Text))
		})
	}
	return nil
}

func (s *server) didClose(params documentParams) error {
	s.change(func(state *state) { state.buffers = state.buffersWithout(params.uri()) })
	return nil
}

type position struct{ Line, Character uint32 }

type contentChange struct {
	// Range is nil when Text is the whole content.
	Range *struct{ Start, End position }
	Text  string
}

func (s *server) didChange(params struct {
	documentParams
	ContentChanges json.RawMessage
},
) error {
	var changes []contentChange
	err := json.Unmarshal(params.ContentChanges, &changes)
	s.change(func(state *state) {
		i := state.bufferIndex(params.uri())
		if i < 0 {
			err = errors.New("the document is not an open file")
			return
		}
		next := *state.buffers[i]
		if next.version = params.TextDocument.Version; err != nil {
			next.lost, changes = true, nil
		}
		for _, change := range changes {
			next.content, next.lost = change.applyTo(next.content, state.client.unit), next.lost && change.Range != nil
		}
		state.buffers = slices.Clone(state.buffers)
		state.buffers[i] = next.holding(next.content)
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

// offset finds a position's byte. One beyond its line is the line's end, and one beyond the last line is the text's.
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
