// Package text counts a file's lines and columns, decodes its bytes, and maps lines from one version of it to another.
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
		lines, s = append(lines, s[:end]), s[end:]
	}
	return lines
}
