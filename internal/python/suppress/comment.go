package suppress

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// comment is a Python comment that silences something.
type comment struct {
	line int
	text string
	// code is what stands before the comment on its line, without white space.
	code  string
	mutes []mute
	// paired is set once the comment is known to be on both sides of the patch.
	paired bool
}

func (c *comment) coversFile() bool {
	return slices.ContainsFunc(c.mutes, func(m mute) bool { return m.wholeFile })
}

// pairWith pairs c with an older comment, if that silenced all that c does.
func (c *comment) pairWith(old *comment) bool {
	for _, m := range c.mutes {
		if !slices.ContainsFunc(old.mutes, m.within) {
			return false
		}
	}
	c.paired = true
	old.paired = true
	return true
}

// maxCandidates keeps pairing linear in a generated file with thousands of similar lines.
const maxCandidates = 200

// pairWithAny pairs c with one of the candidates, preferring one that silences the same, and returns the others.
func (c *comment) pairWithAny(candidates []*comment) []*comment {
	near := candidates[:min(len(candidates), maxCandidates)]
	i := slices.IndexFunc(near, func(old *comment) bool { return slices.Equal(old.mutes, c.mutes) && c.pairWith(old) })
	if i < 0 {
		i = slices.IndexFunc(near, c.pairWith)
	}
	if i < 0 {
		return candidates
	}
	copy(candidates[1:], candidates[:i])
	return candidates[1:]
}

// suppressingComments returns the comments of source that silence something.
func suppressingComments(source string) []*comment {
	tokens, err := syntax.Tokenize(source)
	if err != nil {
		tokens = roughTokens(source)
	}
	var comments []*comment
	open := ranges{}
	atTop := true
	for _, token := range tokens {
		if token.Kind != syntax.Comment {
			atTop = false
			continue
		}
		start := strings.LastIndexAny(source[:token.Offset], "\r\n") + 1
		c := &comment{line: token.Line, text: strings.TrimSpace(token.Text), code: withoutSpaces(source[start:token.Offset])}
		c.mutes = mutesOf(c.text, atTop)
		if len(c.mutes) > 0 {
			comments = append(comments, c)
		}
		open.follow(c)
	}
	open.finish()
	return comments
}

var roughToken = regexp.MustCompile(`(?s)#[^\r\n]*|"""(?:\\.|.)*?(?:"""|$)|'''(?:\\.|.)*?(?:'''|$)|` +
	`"(?:\\.|[^"\r\n])*"?|'(?:\\.|[^'\r\n])*'?|[^\s#"']+`)

// roughTokens tells comments from strings and other code in source that does not tokenize, as the checkers still do.
func roughTokens(source string) []syntax.Token {
	var tokens []syntax.Token
	line, counted := 1, 0
	for _, at := range roughToken.FindAllStringIndex(source, -1) {
		line += text.CountLineEnds(source[counted:at[0]])
		counted = at[0]
		token := syntax.Token{Kind: syntax.Name, Text: source[at[0]:at[1]], Offset: at[0], Line: line}
		if token.Text[0] == '#' {
			token.Kind = syntax.Comment
		}
		tokens = append(tokens, token)
	}
	return tokens
}

func withoutSpaces(code string) string { return strings.Join(strings.Fields(code), "") }
