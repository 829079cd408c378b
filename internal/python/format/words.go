package format

import (
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

const (
	// code is ruff's own name for the fault.
	code = "unformatted"

	// A message quotes a fix up to this size, so that a front end with no place for a diff shows it too.
	maxQuotedLines = 12
	maxQuotedBytes = 600
)

func advice(at finding.Range, message string) finding.Finding {
	return finding.Finding{Severity: finding.Info, Code: code, Message: "The formatter would " + message, Range: at}
}

func aboutLineEndings() finding.Finding {
	return advice(finding.FileStart(), "change this file's line endings")
}

// finding marks the lines of the piece from the first that differs to the last. lines are those of the whole file.
func (p piece) finding(lines []string) finding.Finding {
	for len(p.old) > 0 && len(p.new) > 0 && p.old[0] == p.new[0] {
		p.old, p.new = p.old[1:], p.new[1:]
		p.start++
	}
	for len(p.old) > 0 && len(p.new) > 0 && p.old[len(p.old)-1] == p.new[len(p.new)-1] {
		p.old, p.new = p.old[:len(p.old)-1], p.new[:len(p.new)-1]
		p.end--
	}
	first := min(p.start, len(lines)-1)
	last := max(first, p.end-1)
	at := finding.Range{
		StartLine: first + 1, StartColumn: len(indentation(lines[first])) + 1,
		EndLine: last + 1, EndColumn: utf8.RuneCountInString(withoutEnding(lines[last])) + 1,
	}
	return advice(at, describe(lists.Map(p.old, withoutEnding), lists.Map(p.new, withoutEnding)))
}

// describe completes the sentence "The formatter would".
func describe(written, formatted []string) string {
	these := "this line"
	if len(written) > 1 {
		these = "these " + text.Counted(len(written), "line")
	}
	quoted := strings.Join(formatted, "\n")
	switch {
	case slices.Equal(written, formatted):
		return "end " + these + " as it does the others"
	case len(written) == 0 && isBlank(formatted):
		return "add " + text.Counted(len(formatted), "blank line") + " above this line"
	case len(formatted) == 0:
		return "remove " + these
	case isBlank(formatted):
		return "replace " + these + " with " + text.Counted(len(formatted), "empty line")
	case len(formatted) > maxQuotedLines || len(quoted) > maxQuotedBytes:
		return "rewrite " + these + "; run it on the file"
	case len(written) == 0:
		return "add above this line:\n" + quoted
	}
	return "write " + these + " as:\n" + quoted
}

func withoutEnding(line string) string { return strings.TrimRight(line, "\r\n") }

func isBlank(lines []string) bool { return strings.Join(lines, "") == "" }
