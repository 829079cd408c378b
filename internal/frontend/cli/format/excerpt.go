package format

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
)

// An excerpt of a long line keeps this many characters on each side of the range, and of the range itself.
const (
	excerptMargin = 80
	excerptMarked = 120
)

// excerpt adds the line on which a range starts, with the range marked beneath it.
func (p *Page) excerpt(source string, at finding.Range, mark Style) {
	number := strconv.Itoa(at.StartLine)
	gutter := Dim.Of("  " + number + " | ")
	line := []rune(strings.TrimRight(source, "\r\n"))

	start := min(max(at.StartColumn-1, 0), len(line))
	end := len(line)
	if at.EndLine == at.StartLine {
		end = min(max(at.EndColumn-1, start), len(line))
	}
	// Columns count in the real line. Past a secret they mean nothing here, and no mark is better than a wrong one.
	secret := strings.Index(source, redact.Marker)
	if secret >= 0 && secret < len(string(line[:end])) {
		p.Line(gutter, Plain.Of(head(line, excerptMargin+excerptMarked)))
		return
	}

	before := tail(line[:start], excerptMargin)
	marked := head(line[start:end], excerptMarked)
	after := ""
	if end-start <= excerptMarked {
		after = head(line[end:], excerptMargin)
	}
	p.Line(gutter, Plain.Of(before), mark.Of(marked), Plain.Of(after))
	p.Line(
		Dim.Of("  "+strings.Repeat(" ", len(number))+" | "),
		Plain.Of(strings.Repeat(" ", displayWidth(before))),
		mark.Of(strings.Repeat("^", max(displayWidth(marked), 1))),
	)
}

// head returns the first n characters of text, and shows where it cut.
func head(text []rune, n int) string {
	if len(text) <= n {
		return string(text)
	}
	return string(text[:n]) + "…"
}

// tail returns the last n characters of text, and shows where it cut.
func tail(text []rune, n int) string {
	if len(text) <= n {
		return string(text)
	}
	return "…" + string(text[len(text)-n:])
}

// displayWidth returns the number of a terminal's columns that text takes on a page.
func displayWidth(text string) int {
	columns := 0
	for _, r := range OneLine(text) {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
