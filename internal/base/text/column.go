package text

import (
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
