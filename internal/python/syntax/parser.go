package syntax

import (
	"fmt"
	"slices"

	"shadowlens/internal/base/text"
)

// Parse returns the statement tree of source, or an [*Error] and no tree.
//
// It checks the grammar of Python 3.14, but not the rules whose breach cannot confuse a parser: the order of arguments,
// what can be assigned to, or where a return may stand.
func Parse(source string) (*File, error) {
	tokens, err := Tokenize(source)
	if err != nil {
		return nil, err
	}
	file := &File{Tokens: tokens[:0]}
	for _, t := range tokens {
		if t.Kind == Comment {
			file.Comments = append(file.Comments, t)
		} else {
			file.Tokens = append(file.Tokens, t)
		}
	}
	p := parser{cursor: cursor{tokens: file.Tokens}}
	file.Body = p.block()
	if p.err != nil {
		return nil, p.err
	}
	return file, nil
}

// parser stops at its first error, by skipping to the end of the tokens, where every loop ends.
type parser struct {
	cursor
	err error
	// depth counts the expressions and patterns that are open.
	depth int
	// operands holds the statement's outermost operands so far. Some turn out to be its targets.
	operands [][]Token
	targets  [][]Token
}

func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err = &Error{Line: p.tokens[min(p.pos, len(p.tokens)-1)].Line, Reason: reason}
	}
	p.pos = len(p.tokens)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(fmt.Sprintf("expected %q", text))
	}
}

func (p *parser) name() string {
	if p.peek().Kind != Name {
		p.fail("expected a name")
	}
	return p.next().Identifier()
}

func (p *parser) endLine() {
	if !p.acceptKind(Newline) {
		p.fail("expected the end of the line")
	}
}

// nested runs a rule that can come back to itself.
func (p *parser) nested(rule func()) {
	p.depth++
	if p.depth > maxDepth {
		p.fail("an expression is nested too deeply")
	} else {
		rule()
	}
	p.depth--
}

// separated reads one or more items with a separator between them.
func (p *parser) separated(separator string, item func()) {
	for item(); p.accept(separator); {
		item()
	}
}

// listUntil reads any number of items, with an optional last comma, and then the closer.
func (p *parser) listUntil(closer string, item func()) {
	for more := true; more && !p.at(closer); more = p.accept(",") {
		item()
	}
	p.expect(closer)
}

// block reads statements up to and including a Dedent, or to the end.
func (p *parser) block() []*Statement {
	var body []*Statement
	for p.peek().Kind != EOF && !p.acceptKind(Dedent) {
		if p.at("@", "async", "def", "class", "if", "while", "for", "try", "with") || p.atMatch() {
			body = p.compound(body)
		} else {
			body = p.simpleLine(body)
		}
	}
	return body
}

// atMatch tells the soft keyword from a name: no simple statement ends in a colon.
func (p *parser) atMatch() bool {
	if !p.at("match") {
		return false
	}
	length := slices.IndexFunc(p.tokens[p.pos:], func(t Token) bool { return t.Kind == Newline })
	return length > 0 && p.ahead(length-1).Is(":")
}

// compound appends all the clauses of one compound statement to body.
func (p *parser) compound(body []*Statement) []*Statement {
	first := p.clause()
	body = append(body, first)
	once := func(keyword string) bool {
		found := p.at(keyword)
		if found {
			body = append(body, p.clause())
		}
		return found
	}
	many := func(keyword string) (found bool) {
		for once(keyword) {
			found = true
		}
		return found
	}
	switch first.Keyword {
	case "if":
		many("elif")
		once("else")
	case "for", "while":
		once("else")
	case "try":
		handled := many("except")
		if handled {
			once("else")
		}
		if !once("finally") && !handled {
			p.fail(`expected "except" or "finally"`)
		}
	}
	return body
}

func (p *parser) clause() *Statement {
	s, first := p.begin()
	for p.accept("@") {
		start := p.pos
		p.namedExpression()
		s.Decorators = append(s.Decorators, p.since(start))
		p.endLine()
	}
	start := p.pos
	if p.accept("async") && !p.at("def", "for", "with") || len(s.Decorators) > 0 && !p.at("def", "class") {
		p.fail("expected a definition")
	}
	p.header(s)
	p.expect(":")
	s.Tokens = p.since(start)
	s.Targets = p.targets
	switch {
	case s.Keyword == "match":
		s.Body = p.cases()
	case p.acceptKind(Newline):
		p.indent()
		s.Body = p.block()
	default:
		s.Body = p.simpleLine(nil)
	}
	if p.err == nil {
		last := s.Body[len(s.Body)-1].Span
		s.Span = Span{Start: first.Offset, End: last.End, FirstLine: first.Line, LastLine: last.LastLine}
	}
	return s
}

// begin starts a statement, and returns it with its first token.
func (p *parser) begin() (*Statement, Token) {
	p.operands = p.operands[:0]
	p.targets = nil
	return &Statement{}, p.peek()
}

func (p *parser) indent() {
	if !p.acceptKind(Indent) {
		p.fail("expected an indented block")
	}
}

func (p *parser) cases() []*Statement {
	p.endLine()
	p.indent()
	var cases []*Statement
	for p.at("case") {
		cases = append(cases, p.clause())
	}
	if !p.acceptKind(Dedent) {
		p.fail(`expected "case"`)
	}
	return cases
}

// simpleLine appends the simple statements of one logical line to body.
func (p *parser) simpleLine(body []*Statement) []*Statement {
	for more := true; more; more = p.accept(";") && p.peek().Kind != Newline {
		s, first := p.begin()
		start := p.pos
		p.simple(s)
		if p.err != nil {
			return nil
		}
		s.Tokens = p.since(start)
		s.Targets = p.targets
		last := p.tokens[p.pos-1]
		s.Span = Span{Start: first.Offset, End: last.End(), FirstLine: first.Line, LastLine: last.Line + text.CountLineEnds(last.Text)}
		body = append(body, s)
	}
	p.endLine()
	return body
}
