package impact

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

type partKind int

const (
	functionPart partKind = iota
	classPart
	importPart
	statementPart
	// scriptPart is the block under `if __name__ == "__main__"`.
	scriptPart
)

// A part is a piece of a module that changes as one: a function with all that is nested in it, a class's header,
// one imported name, or another statement.
type part struct {
	kind partKind
	// class is the header of the class that holds the part, or nil.
	class *part
	names []string
	// first and last are lines. Those of a class are only its header's.
	first, last int

	// head is the text that runs when the module is imported, under its conditions. Body is what runs when a function is called.
	head, body string
	// headTokens leaves out the annotations of a plain function, which matter only to code that inspects its signature.
	headTokens, bodyTokens, signature []syntax.Token
	// isPlain says that running the head does nothing but bind the names. For a class, its bases have a say too.
	isPlain bool
	// keepsResult says that a function looks like a cache, so that a later call may not run all that the first one did.
	keepsResult bool

	// imported is set for an import, with at most one name. Bases is set for a class.
	imported syntax.Import
	bases    []string
}

// outermost returns the top-level class that holds the part, or the part.
func (p *part) outermost() *part {
	for p.class != nil {
		p = p.class
	}
	return p
}

func (p *part) qualifiedName() string {
	if p.class == nil {
		return p.names[0]
	}
	return p.class.qualifiedName() + "." + p.names[0]
}

// scope is where a block stands: in which class, and under which conditions.
type scope struct {
	class  *part
	text   string
	tokens []syntax.Token
}

type splitter struct {
	source string
	tokens []syntax.Token
	parts  []*part
}

// split cuts a module into parts, in source order.
func split(source string) ([]*part, error) {
	file, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	s := &splitter{source: source, tokens: file.Tokens}
	s.addBlock(scope{}, file.Body)
	return s.parts, nil
}

var mainGuard = regexp.MustCompile(`^if\s+__name__\s*==\s*["']__main__["']\s*:$`)

func (s *splitter) addBlock(in scope, block []*syntax.Statement) {
	clause := in // A later clause of an if or a try also depends on those before it.
	for _, statement := range block {
		switch statement.Keyword {
		case "def":
			s.addFunction(in, statement)
		case "class":
			s.addClass(in, statement)
		case "import", "from":
			s.addImports(in, statement)
		case "if", "try":
			clause = s.addClause(in, statement)
		case "elif", "else", "except", "finally":
			clause = s.addClause(clause, statement)
		default:
			s.addStatement(in, statement)
			clause = in.under(s.text(statement.Tokens), statement.Tokens)
		}
	}
}

func (in scope) under(text string, tokens []syntax.Token) scope {
	return scope{class: in.class, text: in.text + text + "\n", tokens: slices.Concat(in.tokens, tokens)}
}

func (s *splitter) add(in scope, kind partKind, span syntax.Span, head string, tokens []syntax.Token) *part {
	p := &part{
		kind: kind, class: in.class, first: span.FirstLine, last: span.LastLine,
		head: in.text + head, headTokens: slices.Concat(in.tokens, tokens),
	}
	s.parts = append(s.parts, p)
	return p
}

func (s *splitter) addClause(in scope, clause *syntax.Statement) scope {
	header := s.text(clause.Tokens)
	if mainGuard.MatchString(header) {
		s.add(in, scriptPart, clause.Span, s.source[clause.Span.Start:clause.Span.End], s.within(clause.Span)).isPlain = true
		return in.under(header, nil)
	}
	p := s.add(in, statementPart, headerSpan(clause), header, clause.Tokens)
	p.names = symbols.BoundNames(clause)
	p.isPlain = hasOnlyPlainCalls(clause.Tokens)
	inside := in.under(header, clause.Tokens)
	if clause.Keyword == "try" { // Whichever statement raises decides which of the others run, and which handler.
		for _, statement := range clause.Body {
			inside = inside.under(s.text(statement.Tokens), statement.Tokens)
		}
	}
	s.addBlock(inside, clause.Body)
	return inside
}

func (s *splitter) addFunction(in scope, def *syntax.Statement) {
	header := headerSpan(def)
	body := def.Body
	if body[0].IsDocstring() { // Decorators make help texts and schemas of it.
		header.End = body[0].Span.End
	}
	p := s.add(in, functionPart, def.Span, s.source[header.Start:header.End], slices.Concat(def.Decorators...))
	p.names = []string{def.Name}
	p.signature = def.Tokens[2:]
	p.keepsResult = slices.ContainsFunc(slices.Concat(def.Decorators...), isCacheName) || slices.ContainsFunc(def.Body, isGlobal)
	p.body = s.source[header.End:def.Span.End]
	p.bodyTokens = s.within(syntax.Span{Start: header.End, End: def.Span.End})
	p.isPlain = hasOnlyPlainDecorators(def) && hasOnlyPlainCalls(defaults(def.Tokens))
	if p.isPlain {
		p.headTokens = append(p.headTokens, defaults(def.Tokens)...)
	} else {
		p.headTokens = append(p.headTokens, def.Tokens...)
	}
	if slices.ContainsFunc(p.bodyTokens, func(t syntax.Token) bool { return t.Is("yield") }) {
		p.head += "\nyield" // Calling a generator does not enter it.
	}
}

func isCacheName(t syntax.Token) bool {
	return strings.Contains(t.Text, "cache") || strings.Contains(t.Text, "memo")
}

func isGlobal(s *syntax.Statement) bool { return s.Keyword == "global" }

// defaults returns the tokens of the default values in a function's header.
func defaults(header []syntax.Token) (tokens []syntax.Token) {
	depth := 0
	inDefault := false
	for _, t := range header {
		switch {
		case t.IsOpener():
			depth++
		case t.IsCloser():
			depth--
		}
		if depth == 0 || depth == 1 && (t.Is(",") || t.Is("=")) {
			inDefault = t.Is("=")
		}
		if inDefault {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func (s *splitter) addClass(in scope, class *syntax.Statement) {
	header := headerSpan(class)
	afterName := class.Tokens[2:]
	p := s.add(in, classPart, header, s.source[header.Start:header.End], append(slices.Concat(class.Decorators...), afterName...))
	p.names = []string{class.Name}
	p.bases = baseNames(afterName)
	p.isPlain = hasOnlyPlainDecorators(class) && hasOnlyPlainCalls(afterName)
	s.addBlock(scope{class: p, text: in.text + "class " + class.Name + "\n"}, class.Body)
}

// baseNames returns the last name of each base, and of the metaclass, without any type arguments.
func baseNames(tokens []syntax.Token) (names []string) {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.Is("["):
			depth++
		case t.Is("]"):
			depth--
		case t.Kind == syntax.Name && depth == 0 && !tokens[i+1].Is(".") && !tokens[i+1].Is("="):
			names = append(names, t.Identifier())
		}
	}
	return names
}

func (s *splitter) addImports(in scope, statement *syntax.Statement) {
	for _, i := range symbols.Imports(statement) {
		imported := syntax.Import{Level: i.Level, Module: i.Module}
		if i.Member != "" {
			imported.Names = []string{i.Member}
		}
		dotted := strings.Repeat(".", i.Level) + strings.Join(slices.Concat(i.Module, imported.Names), ".")
		p := s.add(in, importPart, statement.Span, dotted+" as "+i.Name, nil)
		p.names = []string{i.Name}
		p.imported = imported
		p.isPlain = true
	}
}

// addStatement adds a simple statement, or a loop, a with or a match with all that it holds.
func (s *splitter) addStatement(in scope, statement *syntax.Statement) {
	p := s.add(in, statementPart, statement.Span, s.source[statement.Span.Start:statement.Span.End], s.within(statement.Span))
	p.names = symbols.BoundNames(statement)
	switch {
	case statement.IsDocstring():
		p.names = []string{"__doc__"}
		p.isPlain = true
	case statement.Keyword == "pass" || statement.Keyword == "type" || statement.Tokens[0].Is("..."):
		p.isPlain = true
	case statement.Keyword == "" && len(p.names) > 0 && len(p.names) == len(statement.Targets):
		// An operator such as += alters an object that others may hold.
		isInPlace := statement.Tokens[1].Kind == syntax.Operator && len(statement.Tokens[1].Text) > 1
		p.isPlain = hasOnlyPlainCalls(statement.Tokens) && (!isInPlace || p.names[0] == "__all__")
	}
}

func headerSpan(s *syntax.Statement) syntax.Span {
	colon := s.Tokens[len(s.Tokens)-1]
	return syntax.Span{Start: s.Span.Start, End: colon.End(), FirstLine: s.Span.FirstLine, LastLine: colon.Line}
}

func (s *splitter) text(tokens []syntax.Token) string {
	return s.source[tokens[0].Offset:tokens[len(tokens)-1].End()]
}

func (s *splitter) within(span syntax.Span) []syntax.Token {
	byOffset := func(t syntax.Token, offset int) int { return t.Offset - offset }
	start, _ := slices.BinarySearchFunc(s.tokens, span.Start, byOffset)
	end, _ := slices.BinarySearchFunc(s.tokens, span.End, byOffset)
	return s.tokens[start:end]
}
