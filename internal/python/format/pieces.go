package format

import (
	"slices"
	"strings"

	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// span is a run of lines, counted from 0, with the end excluded.
type span struct{ start, end int }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

// piece is a part of a file that the formatter rewrites, and that keeps its meaning when it alone is rewritten.
// It is one or more whole logical lines, or the blank lines and comments between two.
type piece struct {
	span
	isGap    bool
	old, new []string
	// reindents says that its code moves to another column, which the rest of its block must then do too.
	reindents bool
	// block numbers the top-level statement that holds it.
	block int
}

// reach returns the lines on which the piece's formatting depends. A gap depends on its neighbors.
func (p piece) reach() span {
	if p.isGap {
		return span{p.start - 1, p.end + 1}
	}
	return p.span
}

// piecesOf returns the differences between a text and its formatted form. It has none if either does not parse.
//
// A plain diff would not do. It joins an old fault to a new one on the next line, and it parts an opening bracket from its
// closing one. A formatter keeps every statement, so both texts are cut wherever they have had equally many.
func piecesOf(source, formatted string) (pieces []piece) {
	oldLines, newLines := text.PythonLines(source), text.PythonLines(formatted)
	oldCode, newCode := logicalLines(source), logicalLines(formatted)
	if oldCode == nil || newCode == nil {
		return nil
	}
	var oldDone, newDone, block int
	cut := func(oldEnd, newEnd int, isGap bool) {
		p := piece{span: span{oldDone, oldEnd}, isGap: isGap, old: oldLines[oldDone:oldEnd], new: newLines[newDone:newEnd]}
		if !isGap {
			p.reindents = indentation(p.old[0]) != indentation(p.new[0])
			if indentation(p.old[0]) == "" {
				block++
			}
		}
		p.block = block
		if !slices.Equal(p.old, p.new) {
			pieces = append(pieces, p)
		}
		oldDone, newDone = oldEnd, newEnd
	}
	for len(oldCode) > 0 && len(newCode) > 0 {
		i, j := nextCut(oldCode, newCode)
		cut(oldCode[0].start, newCode[0].start, true)
		cut(oldCode[i].end, newCode[j].end, false)
		oldCode, newCode = oldCode[i+1:], newCode[j+1:]
	}
	cut(len(oldLines), len(newLines), true)
	return pieces
}

// logicalLine is one of Python's, together with any decorators above it.
type logicalLine struct {
	span
	// statements counts those of the file up to its end. A clause's header counts as one.
	statements int
}

// logicalLines returns nil for a text that does not parse.
func logicalLines(source string) []logicalLine {
	file, err := syntax.Parse(source)
	if err != nil {
		return nil
	}
	statements := slices.Collect(syntax.All(file.Body))
	lines := []logicalLine{}
	done := 0
	for _, token := range file.Tokens {
		first := done
		for token.Kind == syntax.Newline && done < len(statements) && statements[done].Tokens[0].Offset < token.Offset {
			done++
		}
		if done > first {
			lines = append(lines, logicalLine{span{statements[first].Span.FirstLine - 1, token.Line}, done})
		}
	}
	return lines
}

// nextCut returns the first line of each list at which both have had equally many statements, or else the last of each.
func nextCut(a, b []logicalLine) (i, j int) {
	for i < len(a) && j < len(b) {
		switch {
		case a[i].statements < b[j].statements:
			i++
		case a[i].statements > b[j].statements:
			j++
		default:
			return i, j
		}
	}
	return len(a) - 1, len(b) - 1
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
