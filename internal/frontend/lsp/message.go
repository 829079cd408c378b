package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
)

// showMessage shows the user one line, prefixed with the name of the server.
func (s *server) showMessage(kind protocol.MessageType, message string) {
	message = s.view().client.plainMessage(name + ": " + message)
	s.notify("window/showMessage", jsonrpc.LSP(&protocol.ShowMessageParams{Type: kind, Message: message}))
}

// offer shows a warning with one button, and waits. It reports whether the user pressed that.
func (s *server) offer(ctx context.Context, message, button string) bool {
	params := &protocol.ShowMessageRequestParams{
		Type: protocol.MessageTypeWarning, Message: s.view().client.plainMessage(name + ": " + message),
		Actions: []protocol.MessageActionItem{{Title: button}},
	}
	var pressed *struct{ Title string }
	if err := s.call(ctx, "window/showMessageRequest", params, &pressed); err != nil {
		s.Log.Debug().Err(err).Msg("a notice was not answered")
	}
	return pressed != nil && pressed.Title == button
}

// showFile has the editor open a preview or a log. If the editor cannot, the user is told the path.
func (s *server) showFile(ctx context.Context, v *view, what string, path fspath.Abs, selection *protocol.Range) error {
	var answer struct{ Success bool }
	if v.client.showDocument {
		params := &protocol.ShowDocumentParams{URI: v.uriOf(path), TakeFocus: new(true), Selection: selection}
		if err := s.call(ctx, "window/showDocument", params, &answer); err != nil {
			return fmt.Errorf("the editor did not open the %s %s: %w", what, path, err)
		}
	}
	if !answer.Success {
		s.showMessage(protocol.MessageTypeInfo, fmt.Sprintf("the %s is in %s", what, path))
	}
	return nil
}

// showNotices passes on what the service has to say about itself.
func (s *server) showNotices(ctx context.Context) {
	for {
		select {
		case notice, open := <-s.Notices:
			if !open {
				return
			}
			s.showMessage(protocol.MessageTypeWarning, notice)
		case <-ctx.Done():
			return
		}
	}
}
