package lsp

import (
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/lsp/overlay"
)

// state is what the server knows. Its lists are replaced and never changed, so a copy stays valid.
type state struct {
	client  client
	folders []folder
	// buffers is in the order of opening. opened counts every didOpen so far.
	buffers []*buffer
	opened  int

	// checks are the validations that are under way.
	checks []api.Check
	// proposals are the board's, arranged by file. revision counts the changes of that list.
	proposals []*overlay.Proposal
	revision  int
	// ended says why proposals have lately ended.
	ended []api.Ending
	// runs are the board's, and outdated is true for the id of each whose files have changed.
	runs     []*locatedRun
	outdated map[string]bool
	// turns are in the order of their starts.
	turns []*shownTurn
	// applied are the patches that this editor has applied, oldest first.
	applied []*appliedPatch
	// problems say why folders cannot be checked.
	problems []problem
}

// change edits the state, and has the editor brought up to date.
func (s *server) change(edit func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
	if !slices.Equal(s.watched, s.state.directories()) {
		s.restartWatch()
	}
	s.stateChanged.wake()
}

// view is the state at one moment, with the files that it refers to. It belongs to one goroutine.
type view struct {
	state
	disk     *diskCache
	previews *previewFiles
	// read holds what this view has read from the disk: nil for a file that is not there.
	read map[fspath.Abs]*overlay.Text
}

func (s *server) view() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &view{state: s.state, disk: &s.disk, previews: &s.previews, read: map[fspath.Abs]*overlay.Text{}}
}

// document is a file as the user has it now.
type document struct {
	uri  uri.URI
	path fspath.Abs
	// text is nil if the file is neither open nor readable.
	text *overlay.Text
	// buffer is nil if the file is not open.
	buffer *buffer
}

// documents returns a file's buffers, or else the file on disk. Symlinks can give one file several buffers.
func (v *view) documents(path fspath.Abs) []document {
	var open []document
	for _, b := range v.buffers {
		if b.path == path {
			open = append(open, b.document())
		}
	}
	if len(open) > 0 {
		return open
	}
	return []document{{uri: v.uriOf(path), path: path, text: v.stored(path)}}
}

// stored returns a file as it is on disk, open or not. It is nil if the file cannot be read.
func (v *view) stored(path fspath.Abs) *overlay.Text {
	if _, done := v.read[path]; !done {
		v.read[path] = v.disk.read(path)
	}
	return v.read[path]
}

func (v *view) document(path fspath.Abs) document { return v.documents(path)[0] }

// requested returns the document that a request is about.
func (v *view) requested(params documentParams) (document, error) {
	if params.uri() == "" {
		return document{}, invalidParams("textDocument.uri is missing")
	}
	if i := v.bufferIndex(params.uri()); i >= 0 {
		return v.buffers[i].document(), nil
	}
	return v.document(pathOf(params.uri())), nil
}

// findingRange says where a finding shows in a document, and whether it shows there at all.
func (v *view) findingRange(doc document, file *overlay.File, f overlay.Finding) (protocol.Range, bool) {
	if doc.text == nil {
		return protocol.Range{}, false
	}
	span, ok := file.OverlayOn(doc.text).FindingSpan(f)
	return v.rangeIn(doc.text, span), ok
}

// findingLocation is the location of a finding in a real file, ready for encoding. It is nil if the finding does not show.
func (v *view) findingLocation(path fspath.Abs, file *overlay.File, f overlay.Finding) any {
	doc := v.document(path)
	if at, ok := v.findingRange(doc, file, f); ok {
		return jsonrpc.LSP(&protocol.Location{URI: doc.uri, Range: at})
	}
	return nil
}

// rangeIn states a span of a text in the editor's position encoding.
func (v *view) rangeIn(content *overlay.Text, span overlay.Span) protocol.Range {
	position := func(at overlay.Point) protocol.Position {
		return protocol.Position{Line: uint32(at.Line), Character: uint32(content.Column(at, v.client.unit))}
	}
	return protocol.Range{Start: position(span.Start), End: position(span.End)}
}
