package lsp

import (
	"cmp"
	"context"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/redact"
)

const (
	maxAuthorRunes  = 40
	maxMessageRunes = 1000
)

// linkless makes one line in which VS Code finds no link: a click on [text](command:id) would run that command.
func linkless(s string) string {
	return strings.ReplaceAll(oneLine(s, maxMessageRunes), "](", "] (")
}

// plainMessage makes one line that the editor shows as text. An unknown editor may be built on VS Code.
func (c client) plainMessage(s string) string {
	if c.literal {
		return oneLine(s, maxMessageRunes)
	}
	return linkless(s)
}

// plainLabel also keeps VS Code from turning $(name) into an icon, as it does in lenses and the status bar.
func (c client) plainLabel(s string) string {
	if c.literal {
		return c.plainMessage(s)
	}
	return strings.ReplaceAll(linkless(s), "$(", `\$(`)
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

// say shows the person a message.
func (s *server) say(kind protocol.MessageType, message string) {
	s.notify("window/showMessage", jsonrpc.LSP(&protocol.ShowMessageParams{Type: kind, Message: s.view().client.plainMessage(name + ": " + message)}))
}

// showNotices passes on what the service has to say about itself.
func (s *server) showNotices(ctx context.Context) {
	for {
		select {
		case notice, open := <-s.Notices:
			if !open {
				return
			}
			s.say(protocol.MessageTypeWarning, notice)
		case <-ctx.Done():
			return
		}
	}
}
