package anchor

import (
	"regexp"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/notebook"
)

// magic matches the start of a line that is for IPython, as in "%timeit" and "!pip install".
var magic = regexp.MustCompile(`(?m)^[%!]`)

// parseNotebook returns the statements of all cells, by their lines in the JSON text.
// A cell that does not parse is one statement.
func parseNotebook(n *notebook.Notebook) finding.Anchors {
	var statements []finding.Statement
	// Both lists count cells from 1.
	cells := make([]finding.Anchors, len(n.Cells)+1)
	headers := make([]int, len(n.Cells)+1)
	for i, cell := range n.Cells {
		if !cell.IsCode {
			continue
		}
		number := i + 1
		line := func(row int) int { return n.Locate(number, notebook.Position{Row: row, Column: 1}).Row }
		cells[number] = parseCode(magic.ReplaceAllString(cell.Source, "#"))
		headers[number] = len(statements)
		header := finding.Statement{IsCell: true, Text: "cell " + cell.ID, Lead: "cell", FirstLine: line(1), LastLine: line(1)}
		if cells[number].Subject == nil {
			header.LastLine = line(len(cell.Source))
		}
		statements = append(statements, header)
		for _, s := range cells[number].Statements {
			s.FirstLine, s.LastLine = line(s.FirstLine), line(s.LastLine)
			if s.Owner == "" {
				s.Depth++
			}
			statements = append(statements, s)
		}
	}

	subject := func(f finding.Finding) finding.Subject {
		number, start := n.InCell(notebook.Position{Row: f.Range.StartLine, Column: f.Range.StartColumn})
		_, end := n.InCell(notebook.Position{Row: f.Range.EndLine, Column: f.Range.EndColumn})
		if len(cells[number].Statements) == 0 {
			return finding.Subject{First: headers[number], Last: headers[number]}
		}
		f.Range = finding.Range{StartLine: start.Row, StartColumn: start.Column, EndLine: end.Row, EndColumn: end.Column}
		s := cells[number].Subject(f)
		s.First += headers[number] + 1
		s.Last += headers[number] + 1
		return s
	}
	return finding.Anchors{Statements: statements, Subject: subject}
}
