package pyright

import (
	"context"
	"errors"
	"path/filepath"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
)

// Stdlib returns the directory of the stubs that the server uses for the standard library.
// Asking where int is defined finds it however pyright was installed and configured.
func (s *Server) Stdlib(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	probe := filepath.Join(s.project.Root, "shadowlens-probe.py") // which no import can name
	if err := s.Show(probe, "int"); err != nil {
		return "", err
	}
	params := &protocol.DefinitionParams{}
	params.TextDocument = document(probe)
	var found protocol.LocationSlice
	err := s.conn.Call(ctx, protocol.MethodTextDocumentDefinition, jsonrpc.LSP(params), jsonrpc.LSP(&found))
	if err := errors.Join(err, s.Forget(probe)); err != nil {
		return "", s.failure("looking for its stubs", err)
	}
	for _, location := range found {
		if path := location.URI.FsPath(); filepath.Base(path) == "builtins.pyi" {
			return filepath.Dir(path), nil
		}
	}
	return "", errors.New("pyright-langserver does not say where its stubs are")
}
