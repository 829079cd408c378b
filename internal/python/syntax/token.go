// Package syntax reads Python source as tokens, imports and a tree of statements.
//
// It runs in linear time, bounds its recursion, and accepts only text that Python and pyright read alike. Anything else is
// an [*Error], since nobody can say where pyright's parser would recover. Expressions are checked but get no tree.
package syntax

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token. T-strings use the f-string kinds.
const (
	EOF           Kind = iota
	Name               // an identifier, or a soft keyword such as match
	Keyword            // a reserved word
	Number             // a numeric literal
	String             // a whole string or bytes literal, with its prefix and quotes
	FStringStart       // the prefix and opening quotes; the fields come as ordinary tokens
	FStringMiddle      // literal text, also that of a format specification
	FStringEnd         // the closing quotes
	Operator           // an operator, a bracket, a delimiter or the ellipsis
	Comment            // from # to the end of the line
	Newline            // the end of a logical line
	Indent             // the start of a block; has no text
	Dedent             // the end of a block; has no text
)

// Token is one lexical element. Its text is a slice of the source.
type Token struct {
	Kind Kind
	Text string
	// Offset counts bytes.
	Offset int
	// Line is that of the first byte, and counts from 1. LF, CRLF and CR each end a line.
	Line int
}

// End returns the offset just past the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether the token is the given keyword, name or operator. Text inside a string never is.
func (t Token) Is(text string) bool { return t.Text == text && t.Kind != FStringMiddle }

// IsAny is [Token.Is] for any of several texts.
func (t Token) IsAny(texts ...string) bool { return slices.ContainsFunc(texts, t.Is) }

// IsOpener reports whether the token is an opening bracket of any kind.
func (t Token) IsOpener() bool { return t.Is("(") || t.Is("[") || t.Is("{") }

// IsCloser reports whether the token is a closing bracket of any kind.
func (t Token) IsCloser() bool { return t.Is(")") || t.Is("]") || t.Is("}") }

// Identifier returns the name that a Name token stands for: Python compares names in Unicode form NFKC.
func (t Token) Identifier() string { return norm.NFKC.String(t.Text) }

// Unquoted returns what a String token holds between its quotes. Its escapes stay as they are written.
func (t Token) Unquoted() string {
	quoted := t.Text[strings.IndexAny(t.Text, `"'`):]
	if strings.HasPrefix(quoted, `"""`) || strings.HasPrefix(quoted, `'''`) {
		return quoted[3 : len(quoted)-3]
	}
	return quoted[1 : len(quoted)-1]
}

// Error says where and why the source was not understood.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func isKeyword(word string) bool {
	switch word {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
		"elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
		"not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}
