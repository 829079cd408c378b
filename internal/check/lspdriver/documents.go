package lspdriver

import (
	"context"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
)

// Sync gives the server a file's text. It always ends with a change, even if the text is the same,
// since opening a file alone does not make a server look at the file's importers again.
func (c *Client) Sync(path fspath.Abs, source string) error {
	known, isOpen := c.open[path]
	c.open[path] = source
	changes := []protocol.TextDocumentContentChangeEvent{}
	if !isOpen {
		if err := c.Open(path, source); err != nil {
			return err
		}
	} else if known != source {
		changes = append(changes, &protocol.TextDocumentContentChangeWholeDocument{Text: source})
	}
	c.version++
	return c.Notify(protocol.MethodTextDocumentDidChange, &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: document(path), Version: c.version},
		ContentChanges: changes,
	})
}

// Open gives the server the text of a file that is not open. The file need not exist.
func (c *Client) Open(path fspath.Abs, source string) error {
	c.open[path] = source
	c.version++
	item := protocol.TextDocumentItem{
		URI: document(path).URI, LanguageID: protocol.LanguageKind(c.options.LanguageID), Version: c.version, Text: source,
	}
	return c.Notify(protocol.MethodTextDocumentDidOpen, &protocol.DidOpenTextDocumentParams{TextDocument: item})
}

// IsOpen reports whether the server has a file's text from Sync or Open, and not from the disk.
func (c *Client) IsOpen(path fspath.Abs) bool {
	_, isOpen := c.open[path]
	return isOpen
}

// CloseFile makes the server go back to the disk for a file, if that is open.
func (c *Client) CloseFile(path fspath.Abs) error {
	if !c.IsOpen(path) {
		return nil
	}
	delete(c.open, path)
	return c.Notify(protocol.MethodTextDocumentDidClose, &protocol.DidCloseTextDocumentParams{TextDocument: document(path)})
}

// Definitions returns the files that define the first name in an open document.
func (c *Client) Definitions(ctx context.Context, path fspath.Abs) ([]fspath.Abs, error) {
	params := &protocol.DefinitionParams{}
	params.TextDocument = document(path)
	var found protocol.LocationSlice
	err := c.call(ctx, protocol.MethodTextDocumentDefinition, params, &found)
	var files []fspath.Abs
	for _, location := range found {
		files = append(files, fspath.FromOS(location.URI.FsPath()))
	}
	return files, err
}

func document(path fspath.Abs) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: uri.File(path.OS())}
}
