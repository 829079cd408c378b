package lsp

import (
	"strings"

	"shadowlens/internal/base/redact"
)

const (
	maxAuthorRunes  = 40
	maxMessageRunes = 1000
)

func oneLine(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(redact.Printable(s)), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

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
