package outline

import (
	"regexp"
	"sort"
	"strings"

	"shadowlens/internal/python/syntax"
)

var (
	// The character class is the white space of JavaScript, in which pyright is written.
	directivePattern = regexp.MustCompile(`#[\s\pZ\v\x{feff}]*(type|pyright):[\s\pZ\v\x{feff}]*(ignore(?:\[|\s|$))?`)
	codingPattern    = regexp.MustCompile(`coding[:=]`)
)

// typeComment is a comment that declares a type.
type typeComment struct {
	offset int
	// text is the type. place says what the comment follows, since pyright obeys it only right after code.
	text, place string
}

// readComments returns the pragmas and the type comments. It leaves out a comment that ignores one line, which affects only that line.
func readComments(source string, file *syntax.File) (pragmas string, types []typeComment) {
	for i, c := range file.Comments {
		if !strings.ContainsAny(c.Text, ":=") {
			continue
		}
		isPragma := c.Line <= 2 && codingPattern.MatchString(c.Text)
		for _, match := range directivePattern.FindAllStringSubmatchIndex(c.Text, -1) {
			isType, ignores := c.Text[match[2]] == 't', match[4] >= 0
			switch {
			case isType && !ignores:
				text, _, _ := strings.Cut(c.Text[match[1]:], "#")
				types = append(types, typeComment{c.Offset, text, placeOf(source, file.Comments[:i+1]) + c.Text[:match[0]]})
			case !ignores, isType && (len(file.Body) == 0 || c.Offset < file.Body[0].Span.Start):
				isPragma = true
			}
		}
		if isPragma {
			pragmas += placeOf(source, file.Comments[:i+1]) + c.Text + "\n"
		}
	}
	return pragmas, types
}

// placeOf describes what the last of the comments follows.
func placeOf(source string, comments []syntax.Token) string {
	last := len(comments) - 1
	before := strings.TrimRight(source[:comments[last].Offset], " \t\f")
	switch {
	case last > 0 && len(strings.TrimRight(before, " \t\f\r\n")) <= comments[last-1].End():
		return "under a comment"
	case before == "", strings.HasSuffix(before, "\n"), strings.HasSuffix(before, "\r"):
		return "under code"
	}
	return "beside code"
}

// typeCommentsFrom returns the type comments from start up to the first code at or after end.
func (b *builder) typeCommentsFrom(start, end int) []typeComment {
	if len(b.typeComments) == 0 {
		return nil
	}
	all := b.file.Tokens
	next := sort.Search(len(all), func(i int) bool { return all[i].Offset >= end })
	for next < len(all) && (all[next].Kind >= syntax.Newline || all[next].Kind == syntax.EOF || all[next].Is(";")) {
		next++
	}
	end = len(b.source)
	if next < len(all) {
		end = all[next].Offset
	}
	from := func(offset int) int {
		return sort.Search(len(b.typeComments), func(i int) bool { return b.typeComments[i].offset >= offset })
	}
	return b.typeComments[from(start):from(end)]
}
