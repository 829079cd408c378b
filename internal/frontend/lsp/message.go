package lsp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/redact"
)

const (
	maxAuthorRunes  = 40
	maxMessageRunes = 1000
)

// withoutLinks makes one line in which VS Code finds no link: a click on [text](command:id) would run that command.
func withoutLinks(s string) string {
	return strings.ReplaceAll(oneLine(s, maxMessageRunes), "](", "] (")
}

// plainMessage makes one line that the editor shows as text. An unknown editor may be built on VS Code.
func (c client) plainMessage(s string) string {
	if c.showsPlainText {
		return oneLine(s, maxMessageRunes)
	}
	return withoutLinks(s)
}

// plainLabel also keeps VS Code from turning $(name) into an icon, as it does in lenses and the status bar.
func (c client) plainLabel(s string) string {
	if c.showsPlainText {
		return c.plainMessage(s)
	}
	return strings.ReplaceAll(withoutLinks(s), "$(", `\$(`)
}

func oneLine(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(redact.Printable(s)), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func authorName(author api.Author) string {
	return cmp.Or(oneLine(author.Name, maxAuthorRunes), "an agent")
}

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
