package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/jsonrpc"
)

const (
	// pollInterval is how often the files that have diagnostics and are not open are checked for changes.
	pollInterval = 500 * time.Millisecond
	// ageInterval is how often the age that a run's lens shows is worked out again.
	ageInterval = 5 * time.Second
)

// publisher remembers what the editor has been told, so that only changes are sent.
type publisher struct {
	*server
	// diagnostics holds a fingerprint of each document's diagnostics.
	diagnostics map[uri.URI]string
	lensKey     string
	summary     string
}

// publish keeps the editor up to date with the state.
func (s *server) publish(ctx context.Context) {
	p := &publisher{server: s, lensKey: new(view).lensKey()}
	for ctx.Err() == nil {
		v := s.view()
		s.withRecover("updating the editor", func() {
			s.forgetSettled(v)
			p.publishDiagnostics(v)
			if key := v.lensKey(); key != p.lensKey {
				p.lensKey = key
				s.lensesChanged.wake()
			}
			if v.client.stateNotifications {
				p.publishState(v)
			}
		})
		s.disk.keepOnly(v.read)
		s.previews.prune(s.view)

		var poll <-chan time.Time
		if len(v.read) > 0 {
			poll = time.After(pollInterval)
		} else if len(v.runs) > 0 {
			poll = time.After(ageInterval)
		}
		select {
		case <-s.stateChanged:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

// addDiagnostic collects one diagnostic of a document.
type addDiagnostic func(document, protocol.Diagnostic)

func (p *publisher) publishDiagnostics(v *view) {
	byURI := map[uri.URI][]protocol.Diagnostic{}
	openIDs := map[uri.URI]int{}
	add := func(doc document, d protocol.Diagnostic) {
		byURI[doc.uri] = append(byURI[doc.uri], d)
		if doc.buffer != nil {
			openIDs[doc.uri] = doc.buffer.openID
		}
	}
	v.proposalDiagnostics(add)
	v.previewDiagnostics(add)
	v.runDiagnostics(add)
	v.turnDiagnostics(add)
	v.problemDiagnostics(add)

	const method = "textDocument/publishDiagnostics"
	// Clearing comes first, since the editor may take an old and a new spelling of a URI for one file.
	for address := range p.diagnostics {
		if byURI[address] == nil {
			p.notify(method, jsonrpc.LSP(&protocol.PublishDiagnosticsParams{URI: address}))
		}
	}
	sent := map[uri.URI]string{}
	for _, address := range slices.Sorted(maps.Keys(byURI)) {
		params, err := protocol.Marshal(&protocol.PublishDiagnosticsParams{URI: address, Diagnostics: byURI[address]})
		if err != nil {
			p.Log.Error().Err(err).Str("uri", string(address)).Msg("diagnostics could not be encoded")
			continue
		}
		// Some editors drop a file's diagnostics with its buffer, so they are sent again when it opens or closes.
		sent[address] = fmt.Sprintf("%d %s", openIDs[address], params)
		if sent[address] != p.diagnostics[address] {
			p.notify(method, json.RawMessage(params))
		}
	}
	p.diagnostics = sent
}
