package lsp

import (
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/lsp/overlay"
)

// state is what the server knows. Its lists are replaced and never changed, so a copy stays valid.
type state struct {
	client  client
	folders []folder
	// buffers is in the order of opening, and opened counts all openings so far.
	buffers []*buffer
	opened  int

	board api.State
	// proposals are the board's, arranged by file. revision counts the changes of that list.
	proposals []*overlay.Proposal
	revision  int
	// runs are the board's, and outdated is true for the id of each whose files have changed.
	runs     []*run
	outdated map[string]bool
}

// change edits the state, and has the editor brought up to date.
func (s *server) change(edit func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
	if !slices.Equal(s.watched, s.state.directories()) {
		s.rewatch()
	}
	s.repaint.wake()
}

// view is the state at one moment, with the files that it refers to. It belongs to one goroutine.
type view struct {
	state
	disk *disk
	// read holds what this view has read from the disk: nil for a file that is not there.
	read map[string]*overlay.Text
}

func (s *server) view() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &view{state: s.state, disk: s.disk, read: map[string]*overlay.Text{}}
}

// document is a file as the person has it now.
type document struct {
	uri  uri.URI
	path string
	// text is nil if the file is neither open nor readable, and buffer if it is not open.
	text   *overlay.Text
	buffer *buffer
}

// documents returns a file's buffers, of which symlinks can make several, or else the file on disk.
func (v *view) documents(root, relative string) []document {
	path := filepath.Join(root, relative)
	var found []document
	for _, b := range v.buffers {
		if b.path == path {
			found = append(found, b.document())
		}
	}
	if found == nil {
		found = append(found, v.onDisk(spell(v.folders, path), path))
	}
	return found
}

func (v *view) document(root, relative string) document { return v.documents(root, relative)[0] }

// named returns the document that a request is about.
func (v *view) named(address uri.URI) document {
	if i := v.bufferIndex(address); i >= 0 {
		return v.buffers[i].document()
	}
	return v.document(realPath(address), "")
}

// address names a file without reading it.
func (v *view) address(root, relative string) uri.URI {
	path := filepath.Join(root, relative)
	if i := slices.IndexFunc(v.buffers, func(b *buffer) bool { return b.path == path }); i >= 0 {
		return v.buffers[i].uri
	}
	return spell(v.folders, path)
}

func (v *view) onDisk(address uri.URI, path string) document {
	content, done := v.read[path]
	if !done {
		content = v.disk.read(path)
		v.read[path] = content
	}
	return document{uri: address, path: path, text: content}
}

// rangeIn states a span of a text in the editor's position encoding.
func (v *view) rangeIn(content *overlay.Text, span overlay.Span) protocol.Range {
	position := func(at overlay.Point) protocol.Position {
		return protocol.Position{Line: uint32(at.Line), Character: uint32(content.Column(at, v.client.unit))}
	}
	return protocol.Range{Start: position(span.Start), End: position(span.End)}
}
