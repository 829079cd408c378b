package references

import (
	"strings"
	"unicode/utf8"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/syntax"
)

// kind says how a file refers to a name. It is the code of the finding.
type kind string

const (
	byImport     kind = "broken-import"
	byAttribute  kind = "broken-attribute"
	byString     kind = "broken-string"
	byEntryPoint kind = "broken-entry-point"
	// byMention is text that looks like the name, and that nothing is known to load.
	byMention kind = finding.Mention
)

// reference is a place in a file that needs a name to resolve.
type reference struct {
	kind kind
	name dottedName
	// inherited counts the leading parts that an import in the same file answers for.
	inherited int
	// marks holds the place of each further part. The last one also serves the parts that have none.
	marks []mark
	// lines are those on which another checker would report the same fault.
	lines lineRange

	// binds is the global that an import gives its file, or "".
	binds string
	// isGuarded says that the code expects the name to be missing.
	isGuarded bool
	// isForTypes says that a name which only type checkers see may be enough.
	isForTypes bool
	// allowsBuiltin is set for mock.patch, which gives a module any builtin that it is asked to replace.
	allowsBuiltin bool
}

// markOf returns the place of a part of the name.
func (r reference) markOf(index int) mark { return r.marks[min(index-r.inherited, len(r.marks)-1)] }

type lineRange struct{ first, last int }

func (r lineRange) contains(line int) bool { return r.first <= line && line <= r.last }

// mark is a stretch of one line. Its offsets count bytes from the start of the file.
type mark struct{ line, start, end int }

func markOfToken(t syntax.Token) mark {
	firstLine, _, _ := strings.Cut(t.Text, "\n")
	return mark{t.Line, t.Offset, t.Offset + len(firstLine)}
}

func (m mark) lineStart(source string) int { return strings.LastIndexAny(source[:m.start], "\r\n") + 1 }

func (m mark) rangeIn(source string) finding.Range {
	column := 1 + utf8.RuneCountInString(source[m.lineStart(source):m.start])
	width := utf8.RuneCountInString(source[m.start:m.end])
	return finding.Range{StartLine: m.line, StartColumn: column, EndLine: m.line, EndColumn: column + width}
}

// lineIn returns the whole line of the mark.
func (m mark) lineIn(source string) string {
	line, _, _ := strings.Cut(source[m.lineStart(source):], "\n")
	return line
}
