package outline

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// function is a def that is not inside another def.
type function struct {
	*syntax.Statement
	at         place
	parameters []parameter
	// steps holds the statements of the body, at every depth, without docstrings.
	steps []step
	inner scope
}

type parameter struct {
	name string
	// head is the name with its stars.
	head, declared, defaultValue tokens
}

// step is a statement in a function.
type step struct {
	*syntax.Statement
	depth int
	// parent is the clause that holds it, and chain the first clause of its own compound statement.
	parent, chain int
	// nested says that it stands in an inner function or class, and inLoop that a loop holds it.
	nested, inLoop bool
}

func (b *builder) function(s *syntax.Statement, at place) {
	f := &function{Statement: s, at: at, parameters: readParameters(s)}
	f.flatten(s.Body, step{parent: None})
	f.inner = f.readScope()

	first := len(b.outline.Parts)
	b.signature(f)
	hidden := f.hidesBody()
	if !hidden {
		b.inference(f)
	}
	firstStore := len(b.outline.Parts)
	b.stores(f)
	b.globals(f)
	stores := Range{firstStore, len(b.outline.Parts)}

	body := b.newPart(Body, at)
	body.readHeader(f)
	inHeader := len(body.mentions)
	body.readBody(f)
	body.hash(b.lines(s.Span))
	// A call that never returns makes the stores after it unreachable, and they then declare nothing.
	body.Successors = stores
	if stores.From < stores.To {
		for _, step := range f.steps {
			body.Calls = calls(body.Calls, step.Statement)
		}
	}
	// Pyright reports a second definition of the name at the first.
	if at.class == None {
		body.mentions = append(body.mentions, Mention{Name: s.Name})
	}
	var inBody []Mention
	if b.withUses {
		inBody = slices.Clone(body.mentions[inHeader:]) // Adding the part sorts them.
	}
	last := body.add()
	selfContained := (hidden && s.Returns != nil || f.isPlainTest()) && stores.From == stores.To
	// A pragma may turn on a rule that looks across the file, such as reportUnusedImport, or may itself be reported as needless.
	if selfContained && !directivePattern.MatchString(b.outline.Pragmas) && b.endsLine(s.Span) {
		b.outline.Parts[first].Function = len(b.outline.Functions)
		b.outline.Parts[last].Function = len(b.outline.Functions)
		blankable := Function{Span: s.Span, Body: last, bodyStart: s.Body[0].Span.Start, standIn: standIn(s)}
		b.outline.Functions = append(b.outline.Functions, blankable)
		if b.withUses {
			b.bodies = append(b.bodies, f.uses(inBody))
		}
	}
	for _, step := range f.steps {
		if step.IsImport() {
			b.imports(step.Statement, LocalImport, at)
		}
	}
}

// endsLine reports whether a span is followed by no semicolon or backslash, which blanking would strand.
func (b *builder) endsLine(span syntax.Span) bool {
	rest := strings.TrimLeft(b.source[span.End:], " \t\f")
	return rest == "" || rest[0] != ';' && rest[0] != '\\'
}

// lines returns the whole lines that a span touches.
func (b *builder) lines(span syntax.Span) string {
	start, end := strings.LastIndexAny(b.source[:span.Start], "\r\n")+1, len(b.source)
	if rest := strings.IndexAny(b.source[span.End:], "\r\n"); rest >= 0 {
		end = span.End + rest
	}
	return b.source[start:end]
}

func readParameters(s *syntax.Statement) (list []parameter) {
	_, inner := tokens(s.Tokens).inside("(")
	for _, item := range inner.items() {
		var p parameter
		item, p.defaultValue = item.cut("=")
		p.head, p.declared = item.cut(":")
		if names := p.head.names(); len(names) > 0 {
			p.name = names[0]
		}
		list = append(list, p)
	}
	return list
}

// flatten appends the steps of a block, each of which starts as a copy of template.
func (f *function) flatten(body []*syntax.Statement, template step) {
	for i, s := range body {
		if s.IsDocstring() {
			continue
		}
		index := len(f.steps)
		template.Statement = s
		if !continuesChain(s) && (s.Keyword != "case" || i == 0) {
			template.chain = index
		}
		f.steps = append(f.steps, template)
		f.flatten(s.Body, step{
			depth: template.depth + 1, parent: index,
			nested: template.nested || s.IsDefinition(),
			inLoop: template.inLoop || s.Keyword == "for" || s.Keyword == "while",
		})
	}
}

// receiver returns the first parameter of a method, or "".
func (f *function) receiver() string {
	if f.at.class == None || len(f.parameters) == 0 {
		return ""
	}
	return f.parameters[0].name
}

func (f *function) readScope() scope {
	in := scope{parameters: map[string]bool{}, bound: f.bindings()}
	for _, p := range f.parameters {
		in.parameters[p.name] = true
	}
	for _, s := range f.steps {
		if s.Keyword == "global" { // An inner function may declare a name global.
			for _, name := range tokens(s.Tokens).names() {
				delete(in.parameters, name)
			}
		}
	}
	return in
}

// bindings returns every name that the function, or anything inside it, binds other than by an import.
func (f *function) bindings() map[string]bool {
	bound := map[string]bool{}
	for _, p := range f.parameters {
		bound[p.name] = true
	}
	for _, s := range f.steps {
		for _, name := range boundNames(s.Statement, false) {
			bound[name] = true
		}
		if s.Keyword == "def" {
			for _, p := range readParameters(s.Statement) {
				bound[p.name] = true
			}
		}
	}
	return bound
}

func (b *builder) signature(f *function) {
	d := b.importTimePart(Signature, f.Statement, f.at)
	d.Defines = boundNames(f.Statement, false)
	for _, p := range f.parameters {
		d.Parameters = append(d.Parameters, p.name)
	}
	d.readHeader(f)
	if isGenerator(f.Statement) {
		d.hash("generator")
	}
	returns := tokens(f.Returns)
	if len(returns) == 1 && returns[0].Kind == syntax.String {
		returns = typeTokens(returns[0].Unquoted())
	}
	if names := returns.names(); len(names) > 0 && !returns.has("[", "|") {
		d.Returns = names[len(names)-1]
	}
	last := f.Body[len(f.Body)-1]
	returnsEarly := slices.ContainsFunc(f.steps, func(s step) bool { return s.Keyword == "return" })
	for trait, holds := range map[Trait]bool{
		MayNotReturn:     f.Returns == nil && !isGenerator(f.Statement),
		Raises:           f.Returns == nil && last.Keyword == "raise" && !last.Has("NotImplementedError") && !returnsEarly,
		Abstract | Field: hasUnknownDecorator(f.Statement),
	} {
		if holds {
			d.Traits |= trait
		}
	}
	d.add()
}

func hasUntypedParameter(parameters []parameter, skip int) bool {
	isUntyped := func(p parameter) bool { return p.name != "" && len(p.declared) == 0 }
	return slices.ContainsFunc(parameters[min(skip, len(parameters)):], isUntyped)
}

// readHeader reads a function's decorators and header. The names of its parameters are not mentions.
func (d *draft) readHeader(f *function) {
	d.readOpening(f)
	for _, p := range f.parameters {
		d.readParameter(f, p)
	}
	d.read(f.Returns, f.at.scope(), asType)
	d.readTypeComments(f.Statement, f.at.scope())
}

// readOpening reads what comes before the parameters.
func (d *draft) readOpening(f *function) {
	for _, decorator := range f.Decorators {
		d.read(decorator, f.at.scope(), 0)
	}
	opening, _ := tokens(f.Tokens).inside("(")
	_, typeParameters := opening.inside("[")
	d.hashTokens(opening)
	d.mention(typeParameters, f.at.scope(), 0)
}

func (d *draft) readParameter(f *function, p parameter) {
	d.hashTokens(p.head)
	d.hashTokens(p.declared.unparenthesized())
	d.hashTokens(p.defaultValue)
	d.mention(p.declared, f.at.scope(), asType)
	if len(p.defaultValue) > 1 || p.defaultValue.at(0).Kind != syntax.String {
		d.mention(p.defaultValue, f.at.scope(), 0)
	}
}

func (b *builder) inference(f *function) {
	var d *draft
	if f.Returns == nil {
		d = b.wholeFunction(Inference, f)
	} else {
		// With a declared type, pyright infers only whether the function is a stub or a generator.
		d = b.newPart(Inference, f.at)
		d.hash(f.Name)
		for _, s := range f.steps {
			d.readStep(s, f.inner)
		}
	}
	d.Defines = []string{f.Name}
	if f.Returns == nil && f.givesValue() {
		d.Traits |= InfersResult
	}
	if f.isCallSiteInferred() {
		d.Traits |= CallSiteInferred
	}
	d.add()
}

// wholeFunction starts a part that holds all of a function.
func (b *builder) wholeFunction(kind Kind, f *function) *draft {
	d := b.newPart(kind, f.at)
	d.readHeader(f)
	d.readBody(f)
	return d
}

func (d *draft) readBody(f *function) {
	d.mentionOverridden(f)
	for _, s := range f.steps {
		d.readStep(s, f.inner)
	}
}

// mentionOverridden mentions the method that this one overrides, if a parameter would take its type from there.
//
//	class Child(Base):
//	    def put(self, item): ...    # item has the type that Base.put declares
func (d *draft) mentionOverridden(f *function) {
	if f.at.class != None && hasUntypedParameter(f.parameters, 1) {
		d.mentions = append(d.mentions, Mention{Name: f.Name, Role: InClass})
	}
}

// bindsFirst reports whether the function surely has all these variables: it binds them before any statement that may end it.
func (f *function) bindsFirst(names []string) bool {
	bound := maps.Clone(f.inner.parameters)
	for _, s := range f.Body {
		if isTerminator(s) {
			break
		}
		for _, name := range boundNames(s, false) {
			bound[name] = bound[name] || s.Keyword == "" && !s.Has("for")
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !bound[name] })
}

// globals outlines the names of the module that a function may bind.
func (b *builder) globals(f *function) {
	var names []string
	for _, s := range f.steps {
		switch {
		case s.Keyword == "global":
			names = append(names, tokens(s.Tokens).names()...)
		// A nonlocal that names a global is an error, but pyright binds it.
		case s.Keyword == "nonlocal" && (!s.nested || !f.bindsFirst(tokens(s.Tokens[1:]).names())):
			names = append(names, tokens(s.Tokens).names()...)
		case s.IsImport() && slices.ContainsFunc(s.Imports(), isTrackedPerFile):
			d := b.newPart(Variable, f.at)
			d.hashTokens(s.Tokens)
			d.Global = true
			for _, binding := range bindings(s.Statement) {
				d.Defines = append(d.Defines, binding.Alias)
			}
			d.add()
		}
	}
	if len(names) > 0 {
		d := b.wholeFunction(Variable, f)
		d.Defines = names
		d.Global = true
		d.add()
	}
}
