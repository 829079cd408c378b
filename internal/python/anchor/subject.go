package anchor

import (
	"regexp"
	"strings"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/syntax"
)

// aboutDestination matches the messages that say that a value does not fit where it goes.
var aboutDestination = regexp.MustCompile(`^.*(?:assignable|assigned to|Cannot assign|[Ii]ncompatible)`)

// aboutCall is the rule for arguments that do not match a signature, whatever their values.
const aboutCall = "reportCallIssue"

func (f *file) subject(about finding.Finding) finding.Subject {
	first, last, found := f.marked(about.Range)
	if !found {
		return finding.Subject{First: first.statement, Last: first.statement}
	}
	c := f.code[first.statement]
	start, end := c.receiverStart(first.token), len(c.tokens)
	if last.statement == first.statement {
		end = last.token + 1
	}
	s := finding.Subject{
		First: first.statement, Last: last.statement, Offset: c.wordsBefore[first.token], Expression: c.spell(start, end),
		Exact: about.Severity == finding.Error && about.Code != aboutCall, Entries: c.entriesAround(start),
	}
	if s.Exact {
		s.Gist = c.withoutItems(start, end)
	} else {
		s.Gist = c.head(start, end)
	}
	isKeywordArgument := about.Code == aboutCall && c.at(end).Is("=")
	if !c.hasName(start, end) || isKeywordArgument || aboutDestination.MatchString(about.Message) {
		s.Destination = f.statements[first.statement].Lead
		if opener := c.callAround(start); opener >= 0 {
			s.Destination = c.withoutItems(c.operandStart(opener-1), opener)
		}
	}
	return s
}

// receiverStart returns where the expression starts of which a token is an attribute, and else the start of the token's word.
func (c *code) receiverStart(i int) int {
	if c.at(i - 1).Is(".") {
		return c.operandStart(i)
	}
	for isText(c.at(i)) && isText(c.at(i-1)) {
		i--
	}
	return i
}

// operandStart returns the start of the chain of attributes, calls and subscripts that ends with a token.
func (c *code) operandStart(i int) int {
	for {
		switch t := c.at(i); {
		case isCloser(t) && c.isTrailer(c.openers[i]):
			i = c.openers[i] - 1
		case isCloser(t):
			return c.openers[i]
		case isText(t) && isText(c.at(i-1)):
			i--
		case c.at(i-1).Is(".") && i > 1 && !c.at(i-2).Is("from"):
			i -= 2
		default:
			return i
		}
	}
}

// callAround returns the parenthesis of the innermost call that holds a token, or -1.
func (c *code) callAround(i int) int {
	opener := c.openers[i]
	for opener >= 0 && !c.isCall(opener) {
		opener = c.openers[opener]
	}
	return opener
}

// listAround is like callAround, but also finds a display such as a list. Subscripts and groups are passed over.
func (c *code) listAround(i int) int {
	opener := c.openers[i]
	for opener >= 0 && (c.isLayout(opener) || c.tokens[opener].Is("[") && c.isTrailer(opener)) {
		opener = c.openers[opener]
	}
	return opener
}

// entriesAround returns the keyword of each argument, and the key of each entry, that holds a token.
func (c *code) entriesAround(i int) (entries []string) {
	for ; c.openers[i] >= 0; i = c.openers[i] {
		opener := c.openers[i]
		start := i
		for start > opener+1 && (c.openers[start-1] != opener || !c.tokens[start-1].Is(",")) {
			start--
		}
		for sign := start; sign < i; sign++ {
			if c.openers[sign] == opener && (c.tokens[sign].Is("=") || c.tokens[sign].Is(":")) {
				entries = append(entries, c.spell(start, sign+1))
				break
			}
		}
	}
	return entries
}

func (c *code) hasName(start, end int) bool {
	for _, t := range c.tokens[start:end] {
		if t.Kind == syntax.Name {
			return true
		}
	}
	return false
}

// head returns the dotted name that some tokens start with, or else their first word. All strings are alike, as are all comments.
func (c *code) head(start, end int) string {
	for start < end-1 && c.isLayout(start) {
		start++
	}
	switch t := c.tokens[start]; {
	case isText(t):
		return textMark
	case t.Kind == syntax.Comment:
		return commentLead
	}
	last := start
	for last+2 < end && c.tokens[last+1].Is(".") {
		last += 2
	}
	return c.spell(start, last+1)
}

// withoutItems spells some tokens, apart from those inside the calls and displays among them.
func (c *code) withoutItems(start, end int) string {
	var words []string
	for i := start; i < end; i++ {
		if c.listAround(i) < start {
			words = append(words, c.words[c.wordsBefore[i]:c.wordsBefore[i+1]]...)
		}
	}
	return strings.Join(words, " ")
}
