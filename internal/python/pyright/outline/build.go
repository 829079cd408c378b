package outline

import (
	"math"
	"slices"

	"shadowlens/internal/python/syntax"
)

type builder struct {
	source       string
	file         *syntax.File
	typeComments []typeComment
	outline      *Outline
	// qualifiers holds the spellings of Final and ClassVar, which may leave a type to be inferred.
	qualifiers []string
	// If withUses is set, bodies has an entry for each of the outline's Functions.
	withUses bool
	bodies   []bodyUses
	scratch  []byte
}

// place is where a statement stands, outside functions.
type place struct {
	// path describes the classes and blocks around it.
	path  string
	class int
	// declared holds the members that the class annotates.
	declared map[string]bool
	// loop is the first part of the outermost loop around it, or None.
	loop int
}

func (at place) scope() scope { return scope{inClass: at.class != None} }

func build(source string, file *syntax.File, withUses bool) *Outline {
	o := &Outline{}
	b := &builder{source: source, file: file, outline: o, qualifiers: qualifiers(file), withUses: withUses}
	o.Pragmas, b.typeComments = readComments(source, file)
	b.block(file.Body, place{class: None, loop: None}, true)
	for i := range o.Parts {
		o.Parts[i].Successors.To = min(o.Parts[i].Successors.To, len(o.Parts))
	}
	slices.SortFunc(o.Mentions, compareMentions)
	o.pinImports()
	o.markRecursion()
	if withUses {
		o.markUses(b.bodies)
	}
	// Outlines are kept for long, so drop the spare capacity.
	o.Parts = slices.Clone(o.Parts)
	o.Mentions = slices.Clone(o.Mentions)
	return o
}

// block outlines the statements of a module, a class or a clause. allowsDocstring says that a docstring may come first.
func (b *builder) block(body []*syntax.Statement, at place, allowsDocstring bool) {
	for i := 0; i < len(body); i++ {
		switch s := body[i]; {
		case s.IsDocstring():
			if allowsDocstring && i == 0 {
				d := b.newPart(Statement, at)
				d.Defines = []string{"__doc__"}
				d.add()
			}
		case s.Keyword == "def":
			b.function(s, at)
		case s.Keyword == "class":
			b.class(s, at)
		case s.IsImport():
			b.imports(s, Import, at)
		case len(s.Body) == 0:
			b.simple(s, at)
		default:
			end := i + 1
			for end < len(body) && (continuesChain(body[end]) || s.Keyword == "case") {
				end++
			}
			b.compound(body[i:end], at)
			i = end - 1
		}
	}
}

// importTimePart starts a part that runs as the module is imported.
func (b *builder) importTimePart(kind Kind, s *syntax.Statement, at place) *draft {
	d := b.newPart(kind, at)
	d.Calls = calls(nil, s)
	d.Successors = Range{len(b.outline.Parts), math.MaxInt}
	if at.loop != None {
		d.Successors.From = at.loop
	}
	if isTerminator(s) || isCallStatement(s) {
		d.Traits |= MayStopFlow
	}
	return d
}

func (b *builder) statement(s *syntax.Statement, at place) *draft {
	d := b.importTimePart(Statement, s, at)
	d.readStatement(s, at.scope())
	d.Defines = boundNames(s, true)
	if len(d.Defines) > 0 {
		d.Kind = Variable
		d.Traits |= Field
	}
	return d
}

func (b *builder) simple(s *syntax.Statement, at place) {
	d := b.statement(s, at)
	// After "global x" in a class body, the statements that follow bind a name of the module, not a member.
	if s.Keyword == "global" {
		d.Defines = []string{AnyName}
		d.Global = true
		d.Traits |= MayStopFlow
	}
	if !s.Tokens[0].Is("__all__") {
		d.add()
		return
	}
	d.Defines = []string{"__all__"}
	if at.path == "" {
		d.Exports = stringList(s)
	}
	d.add()
	// Pyright checks that the listed names exist.
	check := b.newPart(Statement, at)
	check.read(s.Tokens[1:], at.scope(), 0)
	check.add()
}

// compound outlines the clauses of one statement. Each header controls them all.
func (b *builder) compound(clauses []*syntax.Statement, at place) {
	first := len(b.outline.Parts)
	if keyword := clauses[0].Keyword; at.loop == None && (keyword == "for" || keyword == "while") {
		at.loop = first
	}
	inner := at
	inner.path += " "
	var headers []int
	for _, clause := range clauses {
		headers = append(headers, b.statement(clause, at).add())
		b.block(clause.Body, inner, false)
	}
	for _, header := range headers {
		b.outline.Parts[header].Controls = Range{first, len(b.outline.Parts)}
	}
}
