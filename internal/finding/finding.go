// Package finding defines what a checker says about a file, and works out which findings a patch introduces or fixes.
package finding

import (
	"cmp"

	"shadowlens/internal/base/fspath"
)

// Source names the checker that made a finding.
type Source string

// Severity says whether a finding blocks a patch: errors and warnings do. Advice is Info, whatever its checker calls it.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Range is a span of text. Lines and columns count from 1, columns in code points, and the end is exclusive.
type Range struct {
	StartLine   int `json:"start_line"`
	StartColumn int `json:"start_column"`
	EndLine     int `json:"end_line"`
	EndColumn   int `json:"end_column"`
}

// FileStart returns the range of a finding that has no place in its file.
func FileStart() Range { return Range{StartLine: 1, StartColumn: 1, EndLine: 1, EndColumn: 1} }

// CellPosition is a place in a notebook. Its numbers count from 1, and Cell counts the cells of every type.
type CellPosition struct {
	Cell int `json:"cell"`
	// ID is the cell's own, which an older format lacks.
	ID     string `json:"id"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// Finding is one message of one checker.
type Finding struct {
	// ID is empty until the finding enters a report.
	ID       string   `json:"id"`
	Source   Source   `json:"source"`
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	// File is relative to the workspace's root, with forward slashes.
	File  fspath.Rel `json:"file"`
	Range Range      `json:"range"`
	// Fix is the checker's safe repair, if it offers one.
	Fix []Edit `json:"-"`
}

// Edit replaces a range of the finding's file.
type Edit struct {
	Range Range
	Text  string
}

// Blocks reports whether introducing the finding makes a patch need revision.
func (f Finding) Blocks() bool { return f.Severity != Info }

// ByPosition orders findings by file and position, and then by content so that the order is total.
func ByPosition(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Range.StartLine, b.Range.StartLine),
		cmp.Compare(a.Range.StartColumn, b.Range.StartColumn),
		cmp.Compare(a.Source, b.Source),
		cmp.Compare(a.Code, b.Code),
		cmp.Compare(a.Message, b.Message),
	)
}

// Mention is the code of advice about a removed name that some text still has.
const Mention = "mention"
