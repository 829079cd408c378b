package syntax

import "strings"

// literal says how to read the string that is being scanned.
type literal struct {
	quotes string
	raw    bool
	// formatted says that it is an f-string or a t-string.
	formatted bool
}

func isStringPrefix(word string) bool {
	switch strings.ToLower(word) {
	case "r", "u", "b", "f", "t", "br", "rb", "fr", "rf", "tr", "rt":
		return true
	}
	return false
}

func (s *scanner) stringLiteral(prefix string) {
	start, line := s.pos, s.line
	s.pos += len(prefix)
	l := literal{
		quotes:    s.source[s.pos : s.pos+1],
		raw:       strings.ContainsAny(prefix, "rR"),
		formatted: strings.ContainsAny(prefix, "fFtT"),
	}
	if s.hasPrefix(`"""`) || s.hasPrefix(`'''`) {
		l.quotes = s.source[s.pos : s.pos+3]
	}
	s.pos += len(l.quotes)
	kind := String
	if l.formatted {
		s.emitFrom(FStringStart, start, line)
		s.template(l, false)
		kind = FStringEnd
		start, line = s.pos, s.line
	} else {
		s.skipText(l, false)
	}
	if !s.hasPrefix(l.quotes) {
		s.fail("a string is not closed properly")
		return
	}
	s.pos += len(l.quotes)
	s.emitFrom(kind, start, line)
}

// template reads the text and fields of an f-string, or of a format specification, up to what should close it.
func (s *scanner) template(l literal, inSpec bool) {
	for {
		start, line := s.pos, s.line
		s.skipText(l, inSpec)
		if s.pos > start {
			s.emitFrom(FStringMiddle, start, line)
		}
		if s.peek(0) != '{' {
			return
		}
		s.field(l)
	}
}

// field reads one replacement field. Each level of recursion holds a bracket open, so maxDepth bounds it.
func (s *scanner) field(l literal) {
	s.operator()
	for depth := len(s.brackets); s.pos < len(s.source) && len(s.brackets) >= depth; {
		switch outermost := len(s.brackets) == depth; {
		case outermost && s.peek(0) == '!' && s.peek(1) != '=':
			s.take(Operator, 1)
		case outermost && s.peek(0) == ':':
			s.take(Operator, 1)
			s.template(l, true)
			if s.peek(0) != '}' {
				s.fail("a replacement field is never closed")
			}
		default:
			s.token()
		}
	}
}

// skipText steps over literal text, up to the closing quotes, a field's brace, or a line end that the string cannot hold.
func (s *scanner) skipText(l literal, inSpec bool) {
	for s.pos < len(s.source) {
		switch c := s.source[s.pos]; {
		case c == '\\':
			s.skipEscape(l)
		case c == '\n', c == '\r':
			if len(l.quotes) == 1 {
				return
			}
			s.skipLineEnd()
		case c == l.quotes[0] && s.hasPrefix(l.quotes):
			return
		case l.formatted && (c == '{' || c == '}'):
			if inSpec || s.peek(1) != c {
				return
			}
			s.pos += 2
		default:
			s.pos++
		}
	}
}

func (s *scanner) skipEscape(l literal) {
	s.pos++
	switch c := s.peek(0); {
	case l.formatted && s.hasPrefix("N{"):
		s.pos += len("N{")
		for isLetter(s.peek(0)) || isDigit(s.peek(0)) || s.peek(0) == ' ' || s.peek(0) == '-' {
			s.pos++
		}
		// In a raw string Python sees a field here, and pyright the name of a character.
		if l.raw || s.peek(0) != '}' {
			s.fail(`a \N escape is ambiguous`)
			return
		}
		s.pos++
	case c == '\\', c == '"', c == '\'':
		s.pos++
	default:
		s.skipLineEnd()
	}
}
