package lspdriver

import (
	"context"
	"errors"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

// Diagnostic is a finding as a language server words and places it.
type Diagnostic struct {
	Severity finding.Severity
	Code     string
	Message  string
	Range    protocol.Range
}

// Diagnose checks one file. Hints are left out.
// If ctx ends first, a server that reads no message while it checks still finishes that file.
func (c *Client) Diagnose(ctx context.Context, path fspath.Abs) ([]Diagnostic, error) {
	var report protocol.FullDocumentDiagnosticReport
	params := &protocol.DocumentDiagnosticParams{TextDocument: document(path)}
	err := c.call(ctx, protocol.MethodTextDocumentDiagnostic, params, &report)
	if err == nil && report.Kind != "full" {
		err = errors.New("it does not know the file")
	}
	if err != nil {
		return nil, c.Failure("checking "+path.Base(), err)
	}
	var diagnostics []Diagnostic
	for _, item := range report.Items {
		severity := finding.Error
		switch item.Severity {
		case protocol.DiagnosticSeverityHint:
			continue
		case protocol.DiagnosticSeverityWarning:
			severity = finding.Warning
		case protocol.DiagnosticSeverityInformation:
			severity = finding.Info
		}
		code, _ := item.Code.(protocol.String)
		message, _ := item.Message.(protocol.String)
		diagnostics = append(diagnostics, Diagnostic{Severity: severity, Code: string(code), Message: string(message), Range: item.Range})
	}
	return diagnostics, nil
}

// Findings restates the diagnostics of one file. source is the text that the server was given.
func Findings(diagnostics []Diagnostic, tool finding.Source, file fspath.Rel, source string) []finding.Finding {
	rest, hasBOM := strings.CutPrefix(source, text.BOM)
	lines := text.PythonLines(rest)
	columns := text.NewColumns(lines)
	// A finding counts code points from 1. A server counts UTF-16 units from 0, and takes a byte order mark for one.
	column := func(at protocol.Position) int {
		units := int(at.Character)
		if hasBOM && at.Line == 0 {
			units = max(units-1, 0)
		}
		if int(at.Line) >= len(lines) {
			return units + 1
		}
		return columns.Convert(int(at.Line), units, text.UTF16, text.CodePoints) + 1
	}
	var findings []finding.Finding
	for _, d := range diagnostics {
		findings = append(findings, finding.Finding{
			Source: tool, Severity: d.Severity, Code: d.Code, Message: d.Message, File: file,
			Range: finding.Range{
				StartLine: int(d.Range.Start.Line) + 1, StartColumn: column(d.Range.Start),
				EndLine: int(d.Range.End.Line) + 1, EndColumn: column(d.Range.End),
			},
		})
	}
	return findings
}
