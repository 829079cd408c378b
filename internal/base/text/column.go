package text

import (
	"sort"
	"unicode/utf16"
	"unicode/utf8"
)

// Unit is what a column counts.
type Unit int

// The units: pyright counts in UTF16, and ruff and findings count in CodePoints.
const (
	Bytes Unit = iota
	UTF16
	CodePoints
)

// Convert restates a 0-based column of line in another unit. A column outside the line is clamped to it, and one inside
// a character moves to that character's start. A byte that is not valid UTF-8 counts as one in every unit.
func Convert(line string, column int, from, to Unit) int {
	converted := 0
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		column -= from.width(r, size)
		if column < 0 {
			break
		}
		converted += to.width(r, size)
		line = line[size:]
	}
	return converted
}

func (u Unit) width(r rune, size int) int {
	switch u {
	case Bytes:
		return size
	case UTF16:
		return utf16.RuneLen(r)
	default:
		return 1
	}
}

// markSpacing is the most bytes that Columns reads to convert one column, give or take a character.
const markSpacing = 128

// Columns converts many columns of a text, each at a cost that does not grow with its line. It is immutable.
type Columns struct {
	lines []string
	// marks holds places on each long line, in order.
	marks map[int][]mark
}

// mark is a column in every Unit.
type mark [CodePoints + 1]int

// NewColumns reads the lines once, and keeps them without a copy.
func NewColumns(lines []string) Columns {
	c := Columns{lines: lines, marks: map[int][]mark{}}
	for n, line := range lines {
		if len(line) > markSpacing {
			c.marks[n] = marksOf(line)
		}
	}
	return c
}

func marksOf(line string) (marks []mark) {
	var at mark
	for at[Bytes] < len(line) {
		if at[Bytes] >= (len(marks)+1)*markSpacing {
			marks = append(marks, at)
		}
		r, size := utf8.DecodeRuneInString(line[at[Bytes]:])
		for unit := range at {
			at[unit] += Unit(unit).width(r, size)
		}
	}
	return marks
}

// Convert is like the function of that name, for the line with a 0-based index. A line that the text lacks is empty.
func (c Columns) Convert(line, column int, from, to Unit) int {
	if line < 0 || line >= len(c.lines) {
		return 0
	}
	marks := c.marks[line]
	var start mark
	if passed := sort.Search(len(marks), func(i int) bool { return marks[i][from] > column }); passed > 0 {
		start = marks[passed-1]
	}
	return start[to] + Convert(c.lines[line][start[Bytes]:], column-start[from], from, to)
}
