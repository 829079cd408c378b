package syntax

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds the nesting of blocks, of brackets and of expressions, and with it all recursion.
const maxDepth = 200

// Tokenize returns the tokens of source, comments included, ending with EOF. On an error it returns those before the fault.
func Tokenize(source string) ([]Token, error) {
	tokens := make([]Token, 0, len(source)/8)
	err := scan(source, func(t Token) {
		if len(tokens) == cap(tokens) {
			// The rest is taken to be as dense as the start. Growing by steps would leave five times the tokens as garbage.
			tokens = slices.Grow(tokens, len(tokens)*(len(source)-t.Offset)/(t.Offset+1))
		}
		tokens = append(tokens, t)
	})
	return tokens, err
}

// scanner stops at its first error, by skipping to the end of the source.
type scanner struct {
	source string
	pos    int
	line   int
	emit   func(Token)
	err    error
	// indents holds the indentation of each open block, which is all spaces or all tabs.
	indents []string
	// brackets holds the closers that are due.
	brackets []byte
	// midLine says that the logical line has a token already.
	midLine bool
}

func scan(source string, emit func(Token)) error {
	s := scanner{source: source, line: 1, emit: emit}
	s.pos = len(source) - len(strings.TrimPrefix(source, "\ufeff"))
	for s.pos < len(source) {
		if !s.midLine {
			s.indentation()
		}
		s.token()
	}
	if len(s.brackets) > 0 {
		s.fail("a bracket is never closed")
	}
	if s.midLine {
		s.take(Newline, 0)
	}
	for range s.indents {
		s.take(Dedent, 0)
	}
	s.take(EOF, 0)
	return s.err
}

func (s *scanner) fail(reason string) {
	if s.err == nil {
		s.err = &Error{Line: s.line, Reason: reason}
	}
	s.pos = len(s.source)
}

// peek returns the byte so far ahead, or 0 past the end.
func (s *scanner) peek(ahead int) byte {
	if s.pos+ahead < len(s.source) {
		return s.source[s.pos+ahead]
	}
	return 0
}

func (s *scanner) hasPrefix(text string) bool { return strings.HasPrefix(s.source[s.pos:], text) }

// take emits the next length bytes, which lie on one line.
func (s *scanner) take(kind Kind, length int) {
	s.pos += length
	s.emitFrom(kind, s.pos-length, s.line)
}

func (s *scanner) emitFrom(kind Kind, start, line int) {
	if s.err == nil {
		s.emit(Token{Kind: kind, Text: s.source[start:s.pos], Offset: start, Line: line})
	}
}

// skipLineEnd steps over a line end, if one is next.
func (s *scanner) skipLineEnd() bool {
	switch {
	case s.peek(0) == '\r' && s.peek(1) == '\n':
		s.pos += 2
	case s.peek(0) == '\r', s.peek(0) == '\n':
		s.pos++
	default:
		return false
	}
	s.line++
	return true
}

// indentation reads the start of a line and, unless it is blank or a comment, opens or closes blocks.
func (s *scanner) indentation() {
	start := s.pos
	for ; isSpace(s.peek(0)); s.pos++ {
		if s.peek(0) == '\f' {
			start = s.pos + 1
		}
	}
	switch c := s.peek(0); {
	case s.pos == len(s.source), c == '#', c == '\n', c == '\r':
		return
	case c == '\\':
		s.fail("a line starts with a backslash")
		return
	}
	s.midLine = true
	indent := s.source[start:s.pos]
	if indent == s.blockIndent() {
		return
	}
	// Pyright reports mixtures that Python allows, and its parser then loses track of the blocks.
	if both := indent + s.blockIndent(); strings.Contains(both, " ") && strings.Contains(both, "\t") {
		s.fail("the indentation mixes tabs and spaces")
		return
	}
	if len(indent) > len(s.blockIndent()) {
		s.indents = append(s.indents, indent)
		s.take(Indent, 0)
	}
	for len(indent) < len(s.blockIndent()) {
		s.indents = s.indents[:len(s.indents)-1]
		s.take(Dedent, 0)
	}
	switch {
	case indent != s.blockIndent():
		s.fail("the indentation matches no outer block")
	case len(s.indents) > maxDepth:
		s.fail("blocks are nested too deeply")
	}
}

func (s *scanner) blockIndent() string {
	if len(s.indents) == 0 {
		return ""
	}
	return s.indents[len(s.indents)-1]
}

// token reads one token, or one run of the space between tokens.
func (s *scanner) token() {
	switch c := s.peek(0); {
	case s.pos == len(s.source):
	case isSpace(c):
		for isSpace(s.peek(0)) {
			s.pos++
		}
	case c == '\n', c == '\r':
		start := s.pos
		s.skipLineEnd()
		if s.midLine && len(s.brackets) == 0 {
			s.emitFrom(Newline, start, s.line-1)
			s.midLine = false
		}
	case c == '#':
		length := strings.IndexAny(s.source[s.pos:], "\r\n")
		if length < 0 {
			length = len(s.source) - s.pos
		}
		s.take(Comment, length)
	case c == '\\':
		s.pos++
		if !s.skipLineEnd() || s.pos == len(s.source) {
			s.fail("a backslash continues no line")
		}
	case c == '"', c == '\'':
		s.stringLiteral("")
	case isDigit(c), c == '.' && isDigit(s.peek(1)):
		s.number()
	case isLetter(c), c >= utf8.RuneSelf:
		s.word()
	default:
		s.operator()
	}
}

func (s *scanner) word() {
	length := 0
	for {
		if c := s.peek(length); isLetter(c) || isDigit(c) {
			length++
			continue
		}
		r, size := utf8.DecodeRuneInString(s.source[s.pos+length:])
		if r < utf8.RuneSelf || !isNameRune(r, length == 0) {
			break
		}
		length += size
	}
	switch word, next := s.source[s.pos:s.pos+length], s.peek(length); {
	case length == 0:
		s.fail("a character is not valid here")
	case (next == '"' || next == '\'') && isStringPrefix(word):
		s.stringLiteral(word)
	case isKeyword(word):
		s.take(Keyword, length)
	default:
		s.take(Name, length)
	}
}

var numberPattern = regexp.MustCompile(strings.ReplaceAll(
	`^(?:0[xX](?:_?[\da-fA-F])+|0[oO](?:_?[0-7])+|0[bB](?:_?[01])+|`+
		`(?:(?:D)?\.D|D\.)(?:[eE][-+]?D)?[jJ]?|D[eE][-+]?D[jJ]?|D[jJ]|[1-9](?:_?\d)*|0(?:_?0)*)`, "D", `\d(?:_?\d)*`))

func (s *scanner) number() {
	// The pattern sees only what could be part of this number, which keeps it quick and the scan linear.
	length, dots := 0, 0
	for ; dots < 2; length++ {
		c := s.peek(length)
		if c == '.' {
			dots++
		} else if sign := (c == '+' || c == '-') && s.isExponentSign(length); !sign && !isDigit(c) && !isLetter(c) {
			break
		}
	}
	if length > 1 {
		length = len(numberPattern.FindString(s.source[s.pos : s.pos+length]))
	}
	if next := s.peek(length); isLetter(next) || isDigit(next) {
		s.fail("a number is malformed")
		return
	}
	s.take(Number, length)
}

// isExponentSign reports whether the sign so far into a number is its first, and follows the e of a decimal exponent.
func (s *scanner) isExponentSign(ahead int) bool {
	before := s.source[s.pos : s.pos+ahead]
	return s.peek(ahead-1)|0x20 == 'e' && !strings.ContainsAny(before, "+-xX")
}

func (s *scanner) operator() {
	length := 1
	switch c := s.peek(0); c {
	case '(', '[', '{':
		s.brackets = append(s.brackets, ")]}"[strings.IndexByte("([{", c)])
		if len(s.brackets) > maxDepth {
			s.fail("brackets are nested too deeply")
			return
		}
	case ')', ']', '}':
		if len(s.brackets) == 0 || s.brackets[len(s.brackets)-1] != c {
			s.fail("a bracket closes nothing")
			return
		}
		s.brackets = s.brackets[:len(s.brackets)-1]
	case ',', ';', '~':
	case '.':
		if s.hasPrefix("...") {
			length = 3
		}
	case '*', '/', '<', '>', '+', '-', '%', '&', '|', '^', '@', '=', ':', '!':
		if s.peek(1) == c && strings.IndexByte("*/<>", c) >= 0 {
			length++
		}
		if s.peek(length) == '=' || s.hasPrefix("->") {
			length++
		}
		if c == '!' && length == 1 {
			s.fail("a character is not valid here")
			return
		}
	default:
		s.fail("a character is not valid here")
		return
	}
	s.take(Operator, length)
}

func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\f' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

func isNameRune(r rune, first bool) bool {
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start) ||
		!first && unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
}
