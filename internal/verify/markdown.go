package verify

import (
	"strings"

	"shadowlens/internal/base/redact"
)

func oneLine(text string) string { return redact.Printable(strings.ReplaceAll(text, "\n", `\n`)) }

// code returns a code span that nothing in the text can end.
func code(text string) string {
	text = oneLine(text)
	quote := backticks(text, 1)
	if len(quote) > 1 {
		text = " " + text + " "
	}
	return quote + text + quote
}

// backticks returns a row of at least so many backticks, longer than any in the text.
func backticks(text string, least int) string {
	row := strings.Repeat("`", least)
	for strings.Contains(text, row) {
		row += "`"
	}
	return row
}
