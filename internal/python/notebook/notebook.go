// Package notebook relates the code in a notebook's cells to the JSON text that a patch edits.
package notebook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

// Notebook is a notebook's text, and where its cells are.
type Notebook struct {
	text string
	// starts holds the offset of each line of the text.
	starts []int
	Cells  []Cell
}

// Cell is one cell of any type.
type Cell struct {
	// ID is empty in an older format.
	ID     string
	IsCode bool
	Source string
	// parts holds the strings that make up the source.
	parts []literal
}

// Position counts rows and code points from 1.
type Position struct{ Row, Column int }

// literal is the span of a JSON string in the text, without its quotes.
type literal struct{ start, end int }

// Parse reads as many cells as the text has before any fault. A checker reports the fault.
func Parse(content string) *Notebook {
	n := &Notebook{text: content, starts: text.LineStarts(text.Lines(content))}
	whole := jsonValue{text: content}
	for _, value := range whole.member("cells").elements() {
		cell := Cell{ID: value.member("id").string(), IsCode: value.member("cell_type").string() == "code"}
		source := value.member("source")
		parts := source.elements()
		if strings.HasPrefix(source.text, `"`) {
			parts = []jsonValue{source}
		}
		var code strings.Builder
		for _, part := range parts {
			if strings.HasPrefix(part.text, `"`) {
				cell.parts = append(cell.parts, literal{part.offset + 1, part.offset + len(part.text) - 1})
				code.WriteString(part.string())
			}
		}
		cell.Source = code.String()
		n.Cells = append(n.Cells, cell)
	}
	return n
}

// Locate returns the position in the text of a position in a cell. Cells count from 1.
// A position past the end of the cell becomes that end.
func (n *Notebook) Locate(cell int, wanted Position) Position {
	if cell > len(n.Cells) {
		return Position{}
	}
	_, offset := n.walk(cell, func(at Position, _ int) bool {
		return at.Row > wanted.Row || at.Row == wanted.Row && at.Column >= wanted.Column
	})
	row := n.rowAt(offset)
	return Position{Row: row, Column: utf8.RuneCountInString(n.text[n.starts[row-1]:offset]) + 1}
}

// InCell undoes Locate. The cell is 0 for a position ahead of the first.
func (n *Notebook) InCell(inText Position) (cell int, at Position) {
	wanted := n.starts[min(max(inText.Row, 1), len(n.starts))-1]
	for range inText.Column - 1 {
		_, size := utf8.DecodeRuneInString(n.text[wanted:])
		wanted += size
	}
	for i, c := range n.Cells {
		if len(c.parts) > 0 && c.parts[0].start <= wanted {
			cell = i + 1
		}
	}
	if cell > 0 {
		at, _ = n.walk(cell, func(_ Position, offset int) bool { return offset >= wanted })
	}
	return cell, at
}

// walk goes through a cell to the first character that passes a test, or else to its end.
func (n *Notebook) walk(cell int, isWanted func(at Position, offset int) bool) (at Position, offset int) {
	at = Position{Row: 1, Column: 1}
	for _, part := range n.Cells[cell-1].parts {
		for offset = part.start; offset < part.end; {
			if isWanted(at, offset) {
				return at, offset
			}
			rest := n.text[offset:part.end]
			if strings.HasPrefix(rest, `\n`) || strings.HasPrefix(rest, `\r`) && !strings.HasPrefix(rest, `\r\n`) {
				at = Position{Row: at.Row + 1}
			}
			at.Column++
			offset += characterSize(rest)
		}
	}
	return at, offset
}

func (n *Notebook) rowAt(offset int) int {
	row, _ := slices.BinarySearch(n.starts, offset+1)
	return row
}

// IsForeign reports whether a notebook names a language other than Python. Ruff opens such a one, and says nothing.
func IsForeign(text string) bool {
	var content struct {
		Metadata struct {
			LanguageInfo struct {
				Name string `json:"name"`
			} `json:"language_info"`
			Kernel struct {
				Language string `json:"language"`
			} `json:"kernelspec"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal([]byte(text), &content) // ruff reports a notebook that does not parse
	return cmp.Or(content.Metadata.LanguageInfo.Name, content.Metadata.Kernel.Language, "python") != "python"
}
