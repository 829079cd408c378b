// Package text counts a file's lines and columns, decodes its bytes, and maps lines from one version of it to another.
// It also has the small helpers that word and shorten messages.
package text

import (
	"slices"
	"strings"
)

// Lines splits s after each "\n", as git does. Terminators are kept, so the lines join to s, and no line is empty.
func Lines(s string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(s, "\n")+1), strings.Lines(s))
}

// PythonLines is like Lines, but a lone "\r" also ends a line, as pyright, ruff and LSP count.
func PythonLines(s string) []string {
	lines := make([]string, 0, strings.Count(s, "\n")+1)
	for s != "" {
		end := strings.IndexAny(s, "\r\n") + 1
		switch {
		case end == 0:
			end = len(s)
		case strings.HasPrefix(s[end-1:], "\r\n"):
			end++
		}
		lines = append(lines, s[:end])
		s = s[end:]
	}
	return lines
}

// LastLine returns the last line that is not blank, or "". That is where a failed program most often gives its reason.
func LastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
