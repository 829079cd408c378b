package outline

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// function is a def that stands in no other.
type function struct {
	*syntax.Statement
	at         place
	parameters []parameter
	// steps holds the statements of the body, at every depth, without docstrings.
	steps []step
	inner scope
}

type parameter struct {
	name                    string
	all, declared, fallback tokens
}

// step is a statement in a function.
type step struct {
	*syntax.Statement
	depth int
	// parent is the clause that holds it, and chain the first clause of its own compound statement.
	parent, chain int
	// nested says that it stands in an inner function or class, and repeats that a loop holds it.
	nested, repeats bool
}

func (b *builder) function(s *syntax.Statement, at place) {
	f := &function{Statement: s, at: at, parameters: readParameters(s)}
	f.flatten(s.Body, step{parent: None})
	f.inner = f.readScope()

	first := len(b.outline.Parts)
	b.signature(f)
	sealed := f.isSealed()
	if !sealed {
		b.inference(f)
	}
	firstStore := len(b.outline.Parts)
	b.stores(f)
	b.globals(f)
	stores := Range{firstStore, len(b.outline.Parts)}

	body := b.whole(Body, f)
	body.note(b.lines(s.Span))
	if body.Successors = stores; stores.From < stores.To {
		for _, step := range f.steps {
			body.Calls = calls(body.Calls, step.Statement)
		}
		body.Calls = append(body.Calls, f.ownCalls()...)
	}
	if at.class == None { // a second definition of its name is an error in the first
		body.mentions = append(body.mentions, Mention{Name: s.Name})
	}
	last := body.add()
	if sealed && s.Returns != nil && stores.From == stores.To && !strings.Contains(b.outline.Pragmas, "pyright:") && b.endsLine(s.Span) {
		b.outline.Parts[first].Function, b.outline.Parts[last].Function = len(b.outline.Functions), len(b.outline.Functions)
		b.outline.Functions = append(b.outline.Functions, Function{s.Span, last, s.Body[0].Span.Start, isGenerator(s)})
	}
	for _, step := range f.steps {
		if step.Keyword == "import" || step.Keyword == "from" {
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
		p := parameter{all: item}
		item, p.fallback = item.cut("=")
		item, p.declared = item.cut(":")
		if names := item.names(); len(names) > 0 {
			p.name = names[0]
		}
		list = append(list, p)
	}
	return list
}

func (f *function) flatten(body []*syntax.Statement, like step) {
	for i, s := range body {
		if isDocstring(s) {
			continue
		}
		index := len(f.steps)
		if like.Statement = s; !continuesChain(s) && (s.Keyword != "case" || i == 0) {
			like.chain = index
		}
		f.steps = append(f.steps, like)
		f.flatten(s.Body, step{
			depth: like.depth + 1, parent: index,
			nested:  like.nested || s.Keyword == "def" || s.Keyword == "class",
			repeats: like.repeats || s.Keyword == "for" || s.Keyword == "while",
		})
	}
}

func (f *function) isDecorated(test func(name string) bool) bool {
	return slices.ContainsFunc(f.Decorators, func(decorator []syntax.Token) bool {
		return slices.ContainsFunc(tokens(decorator).names(), test)
	})
}

func is(want string) func(string) bool { return func(name string) bool { return name == want } }

// receiver returns the first parameter of a method, or "".
func (f *function) receiver() string {
	if f.at.class == None || len(f.parameters) == 0 {
		return ""
	}
	return f.parameters[0].name
}

func (f *function) readScope() scope {
	in := scope{locals: map[string]bool{}, bound: f.bindings()}
	for _, p := range f.parameters {
		in.locals[p.name] = true
	}
	var shared []string
	self := f.receiver()
	plain := self != "" && len(f.parameters[0].all) == 1 && !f.isDecorated(is("staticmethod"))
	reached := len(f.surelyReached())
	for index, s := range f.steps {
		all := tokens(s.Tokens)
		switch {
		case slices.Contains([]string{"global", "nonlocal", "import", "from"}, s.Keyword):
			shared = append(shared, all.names()...)
		case index < reached && !s.nested && !all[1:].has("for", "lambda"): // whose variables are their own
			for _, target := range s.Targets {
				if len(target) == 1 {
					in.locals[target[0].Identifier()] = true
				}
			}
		}
		for i, t := range all {
			// Any other use could narrow it, or bind it anew.
			plain = plain && (!t.Is(self) || isOneOf(all.at(i+1), ".", "(") || s.Keyword == "return" && len(all) == 2)
		}
		plain = plain && s.Keyword != "class"
	}
	for _, name := range shared {
		delete(in.locals, name)
	}
	if plain {
		in.self = self
	}
	if f.isDecorated(is("classmethod")) || slices.Contains([]string{"__new__", "__init_subclass__", "__class_getitem__"}, f.Name) {
		in.cls = self
	}
	return in
}

func (b *builder) signature(f *function) {
	d := b.flowing(Signature, f.Statement, f.at)
	d.Defines = []string{f.Name}
	for _, p := range f.parameters {
		d.Parameters = append(d.Parameters, p.name)
	}
	d.takeHeader(f, asParameter)
	// A variable of the function's own that never stands for an instance is solved by a class that some caller names.
	d.objects = slices.DeleteFunc(d.objects, func(o ClassObject) bool {
		return b.typeVariables[o.Of] && !slices.Contains(d.instances, o.Of) && !slices.Contains(f.at.classNames, o.Of)
	})
	if isGenerator(f.Statement) {
		d.note("generator")
	}
	returns := tokens(f.Returns)
	if len(returns) == 1 && returns[0].Kind == syntax.String {
		returns = typeTokens(unquote(returns[0].Text))
	}
	if names := returns.names(); len(names) > 0 && !returns.has("[", "|") {
		d.Returns = names[len(names)-1]
	}
	last, returnsEarly := f.Body[len(f.Body)-1], slices.ContainsFunc(f.steps, func(s step) bool { return s.Keyword == "return" })
	for trait, holds := range map[Trait]bool{
		MayNotReturn:      f.Returns == nil && !isGenerator(f.Statement),
		Raises:            f.Returns == nil && last.Keyword == "raise" && !last.Has("NotImplementedError") && !returnsEarly,
		Abstract:          f.isDecorated(func(name string) bool { return strings.HasPrefix(name, "abstract") }),
		Field:             f.isDecorated(is("member")),
		AffectsTypeParams: f.Name == "__init__" && hasBareParameter(f.parameters, 1),
	} {
		if holds {
			d.Traits |= trait
		}
	}
	d.add()
}

func hasBareParameter(parameters []parameter, skip int) bool {
	return slices.ContainsFunc(parameters[min(skip, len(parameters)):], func(p parameter) bool { return p.name != "" && len(p.declared) == 0 })
}

// takeHeader takes a function's decorators and header, but not the names of its parameters for mentions.
func (d *draft) takeHeader(f *function, how reading) {
	d.takeOpening(f)
	for _, p := range f.parameters {
		d.takeParameter(f, p, how)
	}
	d.take(f.Returns, f.at.scope(), asType)
	d.takeTypeComments(f.Statement, f.at.scope())
}

// takeOpening takes what comes before the parameters.
func (d *draft) takeOpening(f *function) {
	for _, decorator := range f.Decorators {
		d.take(decorator, f.at.scope(), 0)
	}
	opening, _ := tokens(f.Tokens).inside("(")
	_, typeParameters := opening.inside("[")
	d.noteTokens(opening)
	d.mention(typeParameters, f.at.scope(), 0)
}

func (d *draft) takeParameter(f *function, p parameter, how reading) {
	d.noteTokens(p.all)
	d.mention(p.declared, f.at.scope(), how|asType)
	if len(p.fallback) > 1 || p.fallback.at(0).Kind != syntax.String {
		d.mention(p.fallback, f.at.scope(), 0)
	}
}

func (b *builder) inference(f *function) {
	var d *draft
	if f.Returns == nil {
		d = b.whole(Inference, f)
	} else { // only whether it is a stub or a generator is left to infer
		d = b.draft(Inference, f.at)
		d.note(f.Name)
		for _, s := range f.steps {
			d.takeInner(s, f.inner)
		}
	}
	if d.Defines = []string{f.Name}; f.adapts() {
		d.Traits |= CallSiteInferred
	}
	d.add()
}

// whole starts a part that holds all of a function.
func (b *builder) whole(kind Kind, f *function) *draft {
	d := b.draft(kind, f.at)
	d.takeHeader(f, 0)
	d.inherit(f)
	for _, s := range f.steps {
		d.takeInner(s, f.inner)
	}
	return d
}

// inherit mentions the method that this one overrides, if a parameter would take its type from there.
func (d *draft) inherit(f *function) {
	if f.at.class != None && hasBareParameter(f.parameters, 1) {
		d.mentions = append(d.mentions, Mention{Name: f.Name, Role: Attribute | OnSelf})
	}
}

// globals outlines the names of the module that a function may bind.
func (b *builder) globals(f *function) {
	var names []string
	for _, s := range f.steps {
		switch {
		case s.Keyword == "global", s.Keyword == "nonlocal": // a nonlocal that names a global is an error, but pyright binds it
			names = append(names, tokens(s.Tokens).names()...)
		case (s.Keyword == "import" || s.Keyword == "from") && slices.ContainsFunc(s.Imports(), isTrackedPerFile):
			d := b.draft(Variable, f.at)
			d.noteTokens(s.Tokens)
			for _, binding := range bindings(s.Statement) {
				d.Defines, d.Global = append(d.Defines, binding.Alias), true
			}
			d.add()
		}
	}
	if len(names) > 0 {
		d := b.whole(Variable, f)
		d.Defines, d.Global = names, true
		d.add()
	}
}
