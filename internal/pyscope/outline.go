package pyscope

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/pysyntax"
)

// mark is one entry of an outline: a token, a comment that pyright obeys, or the summary of a hidden stretch.
type mark struct {
	kind  pysyntax.Kind // EOF for a summary
	text  string
	depth int // of blocks; 0 for comments and line ends, which may trail a hidden body of any shape
}

// hidden is a stretch of source of which other files can learn only the summary.
type hidden struct {
	start, end int
	summary    string
}

// outline returns all that other files can learn from source: its tokens without layout, plain comments, the text of
// docstrings and the bodies of sealed functions. Positions are left out, as pyright's messages quote none.
//
// Text with a syntax error has no outline: pyright's recovery can carry the damage past the end of a function.
func outline(source string) ([]mark, error) {
	file, err := pysyntax.Parse(source)
	if err != nil {
		return nil, err
	}
	var marks []mark
	stretches := hiddenStretches(nil, file.Body, true)
	depth, comment := 0, 0
	for _, t := range file.Tokens {
		for ; comment < len(file.Comments) && file.Comments[comment].Offset < t.Offset; comment++ {
			if isDirective(file.Comments[comment]) {
				marks = append(marks, directiveMark(source, file.Comments[:comment+1]))
			}
		}
		for len(stretches) > 0 && stretches[0].end <= t.Offset {
			stretches = stretches[1:]
		}
		switch {
		case t.Kind == pysyntax.Indent:
			depth++
		case t.Kind == pysyntax.Dedent:
			depth--
		case len(stretches) > 0 && t.Offset == stretches[0].start:
			marks = append(marks, mark{text: stretches[0].summary, depth: depth})
		case len(stretches) > 0 && t.Offset > stretches[0].start:
		case t.Kind == pysyntax.Newline:
			marks = append(marks, mark{kind: t.Kind})
		default:
			marks = append(marks, mark{kind: t.Kind, text: t.Text, depth: depth})
		}
	}
	return marks, nil
}

// hiddenStretches appends the docstrings and sealed bodies of body, in order. Nothing inside an unsealed function is
// sealed, since it feeds what pyright infers of that function.
func hiddenStretches(stretches []hidden, body []*pysyntax.Statement, canSeal bool) []hidden {
	for _, s := range body {
		switch {
		case isDocstring(s):
			stretches = append(stretches, hidden{s.Span.Start, s.Span.End, "docstring"})
		case s.Keyword != "def":
			stretches = hiddenStretches(stretches, s.Body, canSeal)
		case !canSeal || !isSealed(s):
			stretches = hiddenStretches(stretches, s.Body, false)
		case isGenerator(s):
			stretches = append(stretches, hidden{s.Body[0].Span.Start, s.Span.End, "generator body"})
		default:
			stretches = append(stretches, hidden{s.Body[0].Span.Start, s.Span.End, "body"})
		}
	}
	return stretches
}

// isDocstring also accepts the strings that document variables.
func isDocstring(s *pysyntax.Statement) bool {
	return !slices.ContainsFunc(s.Tokens, func(t pysyntax.Token) bool { return t.Kind != pysyntax.String })
}

var (
	// The class is the white space of JavaScript, in which pyright is written.
	directivePattern = regexp.MustCompile(`#[\s\pZ\v\x{feff}]*(type|pyright):`)
	codingPattern    = regexp.MustCompile(`coding[:=]`)
)

func isDirective(comment pysyntax.Token) bool {
	return directivePattern.MatchString(comment.Text) || comment.Line <= 2 && codingPattern.MatchString(comment.Text)
}

// directiveMark describes the last of comments together with what it follows. Pyright obeys "# pyright:" only on a line
// of its own, and "# type:" only when no other comment stands between it and the code.
func directiveMark(source string, comments []pysyntax.Token) mark {
	last := len(comments) - 1
	before := strings.TrimRight(source[:comments[last].Offset], " \t\f")
	place := "beside code"
	switch {
	case last > 0 && len(strings.TrimRight(before, " \t\f\r\n")) <= comments[last-1].End():
		place = "under a comment"
	case before == "", strings.HasSuffix(before, "\n"), strings.HasSuffix(before, "\r"):
		place = "under code"
	}
	return mark{kind: pysyntax.Comment, text: place + comments[last].Text}
}
