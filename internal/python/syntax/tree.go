package syntax

import (
	"iter"
	"slices"
)

// File is a parsed module. Its statements share its tokens, so none of it may be modified.
type File struct {
	// Tokens holds all but the comments.
	Tokens   []Token
	Comments []Token
	Body     []*Statement
}

// Statement is a simple statement, or one clause of a compound one: an else follows its if as a sibling, and the cases
// are the body of their match.
type Statement struct {
	// Keyword says what it is: "def", "else", "return", "from", "match", "type" and so on, without any async.
	// It is empty for an expression or an assignment.
	Keyword string
	// Name is the identifier that a def, a class or a type statement defines.
	Name string
	// Decorators holds each decorator's expression.
	Decorators [][]Token
	// Tokens is the whole of a simple statement, or a header up to and including its colon.
	Tokens []Token
	// Returns is the return annotation of a def.
	Returns []Token
	// Targets holds each name, attribute and subscript that the statement itself assigns, annotates or deletes: by =, :=,
	// an augmented assignment, for (in a comprehension too), the as of a with, or del. Tuples and lists are taken apart.
	Targets [][]Token
	// Body is empty for a simple statement, and only then.
	Body []*Statement
	// Span runs from the first decorator to the last token of the body.
	Span Span
}

// Span is a stretch of source.
type Span struct {
	// Start and End are offsets in bytes, and End is excluded.
	Start, End          int
	FirstLine, LastLine int
}

// Has reports whether the statement's own tokens include the keyword, name or operator.
func (s *Statement) Has(text string) bool {
	return slices.ContainsFunc(s.Tokens, func(t Token) bool { return t.Is(text) })
}

// IsDefinition reports whether the statement is a def or a class, whose body has a scope of its own.
func (s *Statement) IsDefinition() bool { return s.Keyword == "def" || s.Keyword == "class" }

// IsImport reports whether the statement is an import of either form.
func (s *Statement) IsImport() bool { return s.Keyword == "import" || s.Keyword == "from" }

// IsDocstring reports whether the statement is only a string. That includes the strings that document variables.
func (s *Statement) IsDocstring() bool {
	return !slices.ContainsFunc(s.Tokens, func(t Token) bool { return t.Kind != String })
}

// All yields the statements of body at every depth, in source order.
func All(body []*Statement) iter.Seq[*Statement] {
	return Walk(body, func(*Statement) bool { return true })
}

// InScope is like [All], but leaves out the bodies of functions and classes.
func InScope(body []*Statement) iter.Seq[*Statement] {
	return Walk(body, func(s *Statement) bool { return !s.IsDefinition() })
}

// Walk yields the statements of body in source order, each followed by those inside it if enter approves of it.
func Walk(body []*Statement, enter func(*Statement) bool) iter.Seq[*Statement] {
	return func(yield func(*Statement) bool) { walk(body, enter, yield) }
}

func walk(body []*Statement, enter, yield func(*Statement) bool) bool {
	for _, s := range body {
		if !yield(s) || len(s.Body) > 0 && enter(s) && !walk(s.Body, enter, yield) {
			return false
		}
	}
	return true
}
