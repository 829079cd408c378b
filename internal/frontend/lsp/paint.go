package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/jsonrpc"
)

// pollInterval is how often marked files that are not open are looked at.
const pollInterval = 500 * time.Millisecond

// ageInterval is how often the age in a lens is looked at.
const ageInterval = 5 * time.Second

// painter remembers what the editor has been told, so that only changes are sent.
type painter struct {
	*server
	// marks holds a fingerprint of each document's diagnostics.
	marks    map[uri.URI]string
	lensKeys []string
	summary  string
}

// paint keeps the editor up to date with the state.
func (s *server) paint(ctx context.Context) {
	p := &painter{server: s, lensKeys: s.lensKeys(&view{})}
	for ctx.Err() == nil {
		v := s.view()
		s.survive("updating the editor", func() {
			p.publishDiagnostics(v)
			if keys := s.lensKeys(v); !slices.Equal(keys, p.lensKeys) {
				p.lensKeys = keys
				s.refresh.wake()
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
		case <-s.repaint:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

func (s *server) lensKeys(v *view) []string {
	var keys []string
	for _, source := range s.sources {
		keys = append(keys, source.lensKey(v))
	}
	return keys
}

func (p *painter) publishDiagnostics(v *view) {
	lists, openings := map[uri.URI][]protocol.Diagnostic{}, map[uri.URI]int{}
	for _, source := range p.sources {
		source.diagnose(v, func(doc document, d protocol.Diagnostic) {
			lists[doc.uri] = append(lists[doc.uri], d)
			if doc.buffer != nil {
				openings[doc.uri] = doc.buffer.opening
			}
		})
	}
	const method = "textDocument/publishDiagnostics"
	// Clearing comes first, since the editor may take an old and a new spelling of a URI for one file.
	for address := range p.marks {
		if lists[address] == nil {
			p.notify(method, jsonrpc.LSP(&protocol.PublishDiagnosticsParams{URI: address}))
		}
	}
	marks := map[uri.URI]string{}
	for _, address := range slices.Sorted(maps.Keys(lists)) {
		params, err := protocol.Marshal(&protocol.PublishDiagnosticsParams{URI: address, Diagnostics: lists[address]})
		if err != nil {
			p.Log.Error().Err(err).Str("uri", string(address)).Msg("diagnostics could not be encoded")
			continue
		}
		// Some editors drop a file's diagnostics with its buffer, so they are sent again when it opens or closes.
		if marks[address] = fmt.Sprintf("%d %s", openings[address], params); marks[address] != p.marks[address] {
			p.notify(method, json.RawMessage(params))
		}
	}
	p.marks = marks
}

// survive keeps a panic in background work from costing more than that piece of it.
func (s *server) survive(what string, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic while %s: %v", what, cause)
		}
	}()
	work()
}
