package jsonrpc

import "go.lsp.dev/protocol"

// LSP wraps a value of go.lsp.dev/protocol for use as params or as a result.
// encoding/json alone encodes that package's unions wrongly, and without an error.
func LSP(v any) any { return &lspValue{v} }

type lspValue struct{ v any }

func (l *lspValue) MarshalJSON() ([]byte, error) { return protocol.Marshal(l.v) }

func (l *lspValue) UnmarshalJSON(data []byte) error { return protocol.Unmarshal(data, l.v) }
