package ruff

import (
	"cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// diagnostic is an element of ruff's JSON output.
type diagnostic struct {
	span
	// Cell counts from 1 in a notebook, where the span counts from the start of that cell.
	Cell int `json:"cell"`
	// Code is empty, in preview and in some versions, for a syntax error.
	Code     string `json:"code"`
	Name     string `json:"name"`
	Message  string `json:"message"`
	Filename string `json:"filename"`
	Fix      struct {
		Applicability string `json:"applicability"`
		Edits         []struct {
			span
			Content string `json:"content"`
		} `json:"edits"`
	} `json:"fix"`
}

type span struct {
	Start position `json:"location"`
	End   position `json:"end_location"`
}

type position struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// toRange puts a span that is absent, as for a file that could not be read, at the top of the file.
func (s span) toRange() finding.Range {
	return finding.Range{
		StartLine: max(s.Start.Row, 1), StartColumn: max(s.Start.Column, 1),
		EndLine: max(s.End.Row, 1), EndColumn: max(s.End.Column, 1),
	}
}

// finding converts d. Positions in a rewritten file mean nothing in the workspace, and are dropped.
func (d diagnostic) finding(file fspath.Rel, rewritten bool) finding.Finding {
	f := finding.Finding{
		Source: Name, Severity: finding.Warning, Code: cmp.Or(d.Code, d.Name, syntaxError), Message: d.Message,
		File: file, Range: d.toRange(),
	}
	if rewritten {
		f.Range = finding.FileStart()
	} else if d.Fix.Applicability == "safe" {
		for _, edit := range d.Fix.Edits {
			f.Fix = append(f.Fix, finding.Edit{Range: edit.toRange(), Text: edit.Content})
		}
	}
	return f
}
