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
		First: first.statement, Last: last.statement, Offset: c.wordsBefore[first.token], Expression: c.expression(start, end),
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
	return c.wordStart(i)
}

// expression spells some tokens that a finding is about.
func (c *code) expression(start, end int) string {
	if short, isLong := c.abbreviation(start, end); isLong {
		return short
	}
	return c.spell(start, end)
}

// operandStart returns the start of the chain of attributes, calls and subscripts that ends with a token.
func (c *code) operandStart(i int) int { return c.index().operandStarts[i] }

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
		if e := c.index().entries[i]; e.sign > 0 {
			entries = append(entries, c.expression(e.start, e.sign+1))
		}
	}
	return entries
}

func (c *code) hasName(start, end int) bool {
	return c.index().namesBefore[end] > c.index().namesBefore[start]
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
	for last+2 < min(end, start+maxLinks) && c.tokens[last+1].Is(".") {
		last += 2
	}
	return c.spell(start, last+1)
}

// withoutItems spells some tokens, apart from those inside the calls and displays among them.
func (c *code) withoutItems(start, end int) string {
	if short, isLong := c.abbreviation(start, end); isLong {
		return short
	}
	var words []string
	for word := c.wordsBefore[start]; word < c.wordsBefore[end]; word++ {
		if c.listAround(c.index().tokenOf[word]) < start {
			words = append(words, c.words[word])
		}
	}
	return strings.Join(words, " ")
}
