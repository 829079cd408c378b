package anchor

import (
	"strings"
	"sync"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/syntax"
)

// code is the tokens of one statement, and the words that are left of them without what a formatter may change:
// quotes, the breaks in a string, parentheses that only group, and last commas.
type code struct {
	tokens []syntax.Token
	// openers holds, for each token, the index of the bracket around it, or -1. For a closing bracket that is its partner.
	openers []int
	words   []string
	// wordsBefore counts the words that start before each token, and before the end.
	wordsBefore []int
	// index is worked out for the first finding in the statement.
	index func() *index
}

// textMark starts the word for a string.
const textMark = `"`

func newCode(tokens []syntax.Token) *code {
	c := &code{tokens: tokens, openers: make([]int, len(tokens)), wordsBefore: make([]int, len(tokens)+1)}
	c.index = sync.OnceValue(func() *index { return newIndex(c) })
	opener := -1
	for i, t := range tokens {
		c.openers[i] = opener
		if t.IsOpener() {
			opener = i
		} else if t.IsCloser() {
			opener = c.openers[opener]
		}
	}
	for i, t := range tokens {
		switch {
		case c.isLayout(i), isText(t) && i > 0 && isText(tokens[i-1]):
		case isText(t):
			c.words = append(c.words, finding.Shortened(textMark, spellText(tokens[i:])))
		case t.Kind == syntax.Comment:
			c.words = append(c.words, finding.Shortened(commentLead, strings.Join(strings.Fields(t.Text), "")))
		case t.Kind == syntax.Number:
			c.words = append(c.words, spellNumber(t.Text))
		default:
			c.words = append(c.words, t.Text)
		}
		c.wordsBefore[i+1] = len(c.words)
	}
	return c
}

// spell returns the words of the tokens from start up to end.
func (c *code) spell(start, end int) string {
	return strings.Join(c.words[c.wordsBefore[start]:c.wordsBefore[end]], " ")
}

// at returns a token, or EOF outside the statement.
func (c *code) at(i int) syntax.Token {
	if i < 0 || i >= len(c.tokens) {
		return syntax.Token{}
	}
	return c.tokens[i]
}

func (c *code) isLayout(i int) bool {
	switch t := c.tokens[i]; {
	case t.Is(","):
		return i+1 == len(c.tokens) || c.tokens[i+1].IsCloser()
	case t.Is("("):
		return !c.isTrailer(i) || c.tokens[0].Is("class") && c.openers[i] < 0
	case t.Is(")"):
		return c.isLayout(c.openers[i])
	}
	return false
}

// isTrailer reports whether an opening bracket starts a call or a subscript.
func (c *code) isTrailer(i int) bool {
	before := c.at(i - 1)
	return !c.at(i).Is("{") && (before.Kind == syntax.Name || before.IsCloser() || isText(before))
}

func (c *code) isCall(i int) bool { return c.at(i).Is("(") && c.isTrailer(i) }

// isParameter reports whether a token of a function's header names a parameter.
func (c *code) isParameter(i int) bool {
	opener, before := c.openers[i], c.at(i-1)
	isFirst := before.IsAny("(", ",", "*", "**")
	return c.tokens[i].Kind == syntax.Name && isFirst && c.isCall(opener) && c.openers[opener] < 0
}

func isText(t syntax.Token) bool {
	return t.Kind == syntax.String || t.Kind == syntax.FStringStart || t.Kind == syntax.FStringMiddle || t.Kind == syntax.FStringEnd
}

// spellText returns one word for the run of strings that starts the tokens. It leaves out the characters that change
// when a string is quoted, indented or joined in another way.
func spellText(tokens []syntax.Token) string {
	word := []byte(textMark)
	for _, t := range tokens {
		content := t.Text
		switch {
		case !isText(t):
			return string(word)
		case t.Kind != syntax.FStringMiddle:
			content = content[strings.IndexAny(content, `"'`):]
		}
		for _, b := range []byte(content) {
			if b > ' ' && !strings.ContainsRune(`"'\{}`, rune(b)) {
				word = append(word, b)
			}
		}
	}
	return string(word)
}

func spellNumber(number string) string {
	number = strings.ToLower(number)
	if strings.Contains(number, ".") {
		return strings.Trim(number, "0")
	}
	return number
}
