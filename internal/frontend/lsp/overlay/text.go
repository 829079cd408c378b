package overlay

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

// Point is a position in a Text. Both numbers count from 0, the column in code points and without a BOM.
type Point struct{ Line, Column int }

// Span is the text from Start up to End.
type Span struct{ Start, End Point }

// Text is one version of a file, as an editor holds it. It is immutable.
type Text struct {
	lines []string
	// bom is set for an editor that counts the byte order mark as text.
	bom string
	// raw is nil unless the file's bytes are something other than UTF-8.
	raw      []byte
	encoding text.Encoding

	indexOnce sync.Once
	columns   text.Columns
}

// FromBuffer wraps the text that an editor sent.
func FromBuffer(content string) *Text {
	rest, _ := strings.CutPrefix(content, text.BOM)
	return &Text{lines: text.PythonLines(rest), bom: content[:len(content)-len(rest)]}
}

// FromDisk decodes a file's bytes.
func FromDisk(raw []byte) *Text {
	content, encoding, _ := text.Decode(raw) // a file that cannot be decoded is still given as it is
	t := &Text{lines: text.PythonLines(content), encoding: encoding}
	if !utf8.Valid(raw) || content != strings.TrimPrefix(string(raw), text.BOM) {
		t.raw = raw
	}
	return t
}

// String returns the content, without a BOM.
func (t *Text) String() string { return strings.Join(t.lines, "") }

// line returns a line without its terminator, or "" if there is no such line.
func (t *Text) line(n int) string {
	if n < 0 || n >= len(t.lines) {
		return ""
	}
	return strings.TrimRight(t.lines[n], "\r\n")
}

// Column counts a point's column in another unit.
func (t *Text) Column(at Point, unit text.Unit) int {
	column := t.convert(at.Line, at.Column, text.CodePoints, unit)
	if at.Line == 0 && at.Column >= 0 {
		column += text.Convert(t.bom, 1, text.CodePoints, unit)
	}
	return column
}

// convert is text.Convert for one of the lines, at a cost that does not grow with it.
func (t *Text) convert(line, column int, from, to text.Unit) int {
	t.indexOnce.Do(func() {
		t.columns = text.NewColumns(lists.Map(t.lines, func(line string) string { return strings.TrimRight(line, "\r\n") }))
	})
	return t.columns.Convert(line, column, from, to)
}

func (t *Text) lineEnd(n int) Point {
	return Point{n, t.convert(n, len(t.line(n)), text.Bytes, text.CodePoints)}
}

// lineStart is where line n starts or, past a last line that has no terminator, where the text ends.
func (t *Text) lineStart(n int) Point {
	if n > 0 && n == len(t.lines) && !hasLineEnd(t.lines[n-1]) {
		return t.lineEnd(n - 1)
	}
	return Point{Line: n}
}

// wholeLine spans a line without its indentation.
func (t *Text) wholeLine(n int) Span {
	line := t.line(n)
	return Span{Point{n, len(line) - len(strings.TrimLeft(line, " \t"))}, t.lineEnd(n)}
}

func (t *Text) clamp(line int) int { return max(0, min(line, len(t.lines)-1)) }

// newline is the terminator of the first line, or "" if it has none.
func (t *Text) newline() string {
	if len(t.lines) == 0 {
		return ""
	}
	return t.lines[0][len(t.line(0)):]
}

func hasLineEnd(line string) bool {
	return strings.HasSuffix(line, "\n") || strings.HasSuffix(line, "\r")
}

// normalized is the text with uniform line ends, since editors change those on their own. asciiOnly drops all other characters.
func (t *Text) normalized(asciiOnly bool) string {
	var out strings.Builder
	for n := range t.lines {
		line := t.line(n)
		if asciiOnly {
			line = strings.Map(func(r rune) rune {
				if r >= utf8.RuneSelf {
					return -1
				}
				return r
			}, line)
		}
		out.WriteString(line)
		out.WriteByte('\n')
	}
	return out.String()
}

// span converts a finding's range to a span of the text that was checked.
func (t *Text) span(r finding.Range) Span {
	start, end := t.point(r.StartLine-1, r.StartColumn-1), t.point(r.EndLine-1, r.EndColumn-1)
	if end.Line < start.Line || end.Line == start.Line && end.Column < start.Column {
		end = start
	}
	return Span{start, end}
}

func (t *Text) point(line, column int) Point {
	if line >= len(t.lines) {
		return t.lineEnd(t.clamp(line))
	}
	line = max(line, 0)
	if t.raw == nil || t.encoding.HasBOM() {
		return Point{line, max(0, min(column, t.lineEnd(line).Column))}
	}
	// The checkers read these bytes as UTF-8, and so count other characters than the editor does.
	content := t.line(line)
	return Point{line, sort.Search(utf8.RuneCountInString(content), func(n int) bool {
		stored, _ := t.encoding.Encode(content[:text.Convert(content, n, text.CodePoints, text.Bytes)]) // it was decoded from this
		return utf8.RuneCountInString(text.Source(stored)) >= column
	})}
}

// HasLine reports whether the text has a line of this number, counted from 0.
func (t *Text) HasLine(line int) bool { return line == t.clamp(line) }

// With returns the text after edits that are in order. Without any, it is the very same Text.
func (t *Text) With(edits []Edit) *Text {
	if len(edits) == 0 {
		return t
	}
	content := t.String()
	var edited strings.Builder
	done := 0
	for _, edit := range edits {
		edited.WriteString(content[done:t.offset(edit.Span.Start)])
		edited.WriteString(edit.Text)
		done = t.offset(edit.Span.End)
	}
	edited.WriteString(content[done:])
	return &Text{lines: text.PythonLines(edited.String()), bom: t.bom, raw: t.raw, encoding: t.encoding}
}

// offset counts the bytes before a point.
func (t *Text) offset(at Point) int {
	n := text.Convert(t.line(at.Line), at.Column, text.CodePoints, text.Bytes)
	for _, line := range t.lines[:min(at.Line, len(t.lines))] {
		n += len(line)
	}
	return n
}

// Whole spans all of the text.
func (t *Text) Whole() Span { return Span{End: t.lineStart(len(t.lines))} }

// IsBlank reports whether the text is empty, or is the one blank line that some editors give an empty file.
func (t *Text) IsBlank() bool { return len(t.lines) <= 1 && t.line(0) == "" }

// Same reports whether two texts have the same lines, whatever their line ends. It is false if either is nil.
func (t *Text) Same(other *Text) bool {
	if t == nil || other == nil {
		return false
	}
	return t == other || t.IsBlank() && other.IsBlank() || t.normalized(false) == other.normalized(false)
}

// Likeness is the share of their lines that two texts have in common, from 0 to 1.
func (t *Text) Likeness(other *Text) float64 {
	if t.Same(other) {
		return 1
	}
	differing := 0
	for _, h := range newOverlay(t, other, false).lines.Hunks() {
		differing += h.OldLines + h.NewLines
	}
	return 1 - float64(differing)/float64(len(t.lines)+len(other.lines))
}
