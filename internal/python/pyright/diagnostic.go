// Package pyright drives the real pyright, as a language server and on the command line.
package pyright

import (
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

// Diagnostic is a finding as pyright words and places it.
type Diagnostic struct {
	severity      finding.Severity
	rule, message string
	span          protocol.Range
}

// Findings restates the diagnostics of one file. source is the text that pyright was given, and
// reword takes the mirror's paths out of a message.
func Findings(diagnostics []Diagnostic, file, source string, reword func(string) string) []finding.Finding {
	if len(diagnostics) == 0 {
		return nil
	}
	lines := text.PythonLines(source)
	findings := make([]finding.Finding, len(diagnostics))
	for i, d := range diagnostics {
		findings[i] = finding.Finding{
			Source: finding.Pyright, Severity: d.severity, Code: d.rule, Message: reword(d.message), File: fspath.Rel(file),
			Range: finding.Range{
				StartLine: int(d.span.Start.Line) + 1, StartColumn: column(lines, d.span.Start),
				EndLine: int(d.span.End.Line) + 1, EndColumn: column(lines, d.span.End),
			},
		}
	}
	return findings
}

// column counts code points from 1. Pyright counts UTF-16 units from 0, and takes a BOM for one.
func column(lines []string, at protocol.Position) int {
	if int(at.Line) >= len(lines) {
		return int(at.Character) + 1
	}
	line, units := lines[at.Line], int(at.Character)
	if rest, hasBOM := strings.CutPrefix(line, text.BOM); hasBOM && at.Line == 0 {
		line, units = rest, units-1
	}
	return text.Convert(line, units, text.UTF16, text.CodePoints) + 1
}
