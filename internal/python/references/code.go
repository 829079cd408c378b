package references

import (
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

// reader gathers the references of one Python file.
type reader struct {
	*outline
	path       fspath.Abs
	references []reference
	// isRelevant says whether the source of a definition is worth reading.
	isRelevant func(source string) bool
	// probed holds the attributes that the file asks for with hasattr.
	probed map[string]bool
}

// surroundings is what the enclosing statements mean for a reference.
type surroundings struct {
	scope     scope
	isGlobal  bool
	statement *syntax.Statement
	// These say which errors the code expects.
	catchesImport, catchesAttribute bool
}

// scope holds what each name stands for. That is nil for a name which cannot be followed, such as a parameter.
type scope map[string]*dottedName

// referencesInCode returns the references of a Python file. One with a syntax error has none.
func referencesInCode(path fspath.Abs, o *outline, isRelevant func(source string) bool) []reference {
	if o.file == nil {
		return nil
	}
	r := &reader{outline: o, path: path, isRelevant: isRelevant, probed: map[string]bool{}}
	r.readBlock(o.file.Body, surroundings{scope: bindingsOf(o.file.Body, true), isGlobal: true})
	isProbed := func(part string) bool { return r.probed[part] }
	for i, ref := range r.references {
		if ref.kind == byAttribute && slices.ContainsFunc(ref.name.parts[ref.inherited:], isProbed) {
			r.references[i].isGuarded = true
		}
	}
	return r.references
}

// bindingsOf returns the names that a block binds. A name that it binds in two different ways cannot be followed.
func bindingsOf(body []*syntax.Statement, isGlobal bool) scope {
	names := scope{}
	bind := func(name string, origin *dottedName) {
		if earlier, isBound := names[name]; isBound && (earlier == nil || origin == nil || earlier.String() != origin.String()) {
			origin = nil
		}
		names[name] = origin
	}
	for s := range syntax.InScope(body) {
		switch {
		case s.IsImport():
			for _, i := range symbols.Imports(s) {
				bind(i.Name, new(importedName(i).prefix(i.Bound)))
			}
		case s.Keyword == "class" && isGlobal:
			bind(s.Name, &dottedName{level: ownScope, parts: []string{s.Name}})
		default:
			for _, name := range slices.Concat(symbols.BoundNames(s), capturedNames(s)) {
				bind(name, nil)
			}
		}
	}
	return names
}

// capturedNames returns the names that an except clause, a pattern or a lambda may bind.
func capturedNames(s *syntax.Statement) (names []string) {
	inLambda := false
	for i, t := range s.Tokens {
		inLambda = t.Is("lambda") || inLambda && !t.Is(":")
		if t.Kind != syntax.Name || i == 0 || i+1 == len(s.Tokens) {
			continue
		}
		isCapture := s.Keyword == "case" && !s.Tokens[i+1].Is(".") && !s.Tokens[i+1].Is("(")
		if inLambda || isCapture || s.Tokens[i-1].Is("as") {
			names = append(names, t.Identifier())
		}
	}
	return names
}

func (r *reader) readBlock(body []*syntax.Statement, outer surroundings) {
	for i, s := range body {
		outer.statement = s
		if s.IsImport() {
			r.readImport(s, outer)
			continue
		}
		if s.IsDefinition() && !r.isRelevant(r.source[s.Span.Start:s.Span.End]) {
			continue
		}
		for _, decorator := range s.Decorators {
			r.readTokens(decorator, position{surroundings: outer})
		}
		r.readTokens(s.Tokens, position{surroundings: outer, setting: settingOf(s)})

		inner := outer
		switch s.Keyword {
		case "def", "class":
			inner = surroundings{scope: outer.scope.inside(s)}
		case "try":
			inner.addHandlers(body[i+1:])
		case "with":
			if slices.ContainsFunc([]string{"suppress", "raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage"}, s.Has) {
				inner.addCaught(s)
			}
		}
		r.readBlock(s.Body, inner)
	}
}

// inside returns the scope of a definition's body.
func (outer scope) inside(definition *syntax.Statement) scope {
	inner := maps.Clone(outer)
	maps.Copy(inner, bindingsOf(definition.Body, false))
	if definition.Keyword == "def" {
		for _, parameter := range headerArguments(definition) {
			i := slices.IndexFunc(parameter.value, func(t syntax.Token) bool { return t.Kind == syntax.Name })
			if parameter.keyword != "" {
				inner[parameter.keyword] = nil
			} else if i >= 0 {
				inner[parameter.value[i].Identifier()] = nil
			}
		}
	}
	return inner
}

// addHandlers takes in the except clauses with which the statements start. One that raises again saves nothing.
func (around *surroundings) addHandlers(following []*syntax.Statement) {
	for _, handler := range following {
		if handler.Keyword != "except" {
			return
		}
		if handler.Body[len(handler.Body)-1].Keyword != "raise" {
			around.addCaught(handler)
		}
	}
}

func (around *surroundings) addCaught(s *syntax.Statement) {
	catchesAll := startsWith(s.Tokens, "except", ":") || s.Has("Exception") || s.Has("BaseException")
	around.catchesImport = around.catchesImport || catchesAll || s.Has("ImportError") || s.Has("ModuleNotFoundError")
	around.catchesAttribute = around.catchesAttribute || catchesAll || s.Has("AttributeError") || s.Has("NameError")
}

func (r *reader) readImport(s *syntax.Statement, around surroundings) {
	for _, i := range symbols.Imports(s) {
		if len(i.Path) == 0 {
			continue
		}
		ref := reference{
			kind: byImport, name: importedName(i), marks: lists.Map(i.Path, markOfToken),
			lines:     lineRange{s.Span.FirstLine, s.Span.LastLine},
			isGuarded: around.catchesImport, isForTypes: r.skipped[s],
		}
		if around.isGlobal && i.Name != "*" {
			ref.binds = i.Name
		}
		r.references = append(r.references, ref)
	}
}

// readTokens reads an expression, or all that a statement has apart from its body.
func (r *reader) readTokens(tokens []syntax.Token, at position) {
	for i := 0; i < len(tokens); {
		rest := tokens[i:]
		if value, length := r.stringAt(rest); value != "" && (i == 0 || !continuesString(tokens[i-1])) {
			r.readString(value, rest[0], at.between(tokens[:i], rest[length:]))
			i += length
			continue
		}
		chain := chainAt(rest)
		if len(chain) == 0 {
			i++
			continue
		}
		isHead := i == 0 || !tokens[i-1].Is(".")
		if isHead {
			r.readChain(chain, at)
		}
		i += 2*len(chain) - 1
		if startsWith(tokens[i:], "(") {
			arguments, length := argumentsAt(tokens[i:])
			r.readCall(at.scope.newCall(chain, isHead, arguments), at)
			i += length
		}
	}
}

// readChain reads a use such as module.name.
func (r *reader) readChain(chain []syntax.Token, at position) {
	ref, ok := r.follow(chain, at.scope)
	if !ok || len(ref.marks) == 0 {
		return
	}
	ref.kind = byAttribute
	ref.isForTypes = true // it may be an annotation
	ref.isGuarded = at.catchesAttribute
	for i := 1; i < len(chain); i++ {
		ref.isGuarded = ref.isGuarded || r.stored[chain[i-1].Text+"."+chain[i].Text]
	}
	r.references = append(r.references, ref)
}

// follow returns a reference to what a chain of names stands for, if that can be told.
func (r *reader) follow(chain []syntax.Token, names scope) (ref reference, ok bool) {
	if len(chain) == 0 {
		return ref, false
	}
	ref.lines = lineRange{chain[0].Line, chain[len(chain)-1].Line}
	origin, isBound := names[chain[0].Identifier()]
	switch {
	case origin != nil:
		chain = chain[1:]
	case !isBound && len(r.table["*"].Statements) > 0 && !isBuiltin(chain[0].Text):
		origin = &dottedName{level: ownScope}
	default:
		return ref, false
	}
	ref.name = origin.with(identifiers(chain)...)
	ref.inherited = len(origin.parts)
	ref.marks = lists.Map(chain, markOfToken)
	return ref, true
}

func isBuiltin(name string) bool { return isListed(builtins, name) }

const builtins = "" +
	" abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr dict dir " +
	" divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input int isinstance " +
	" issubclass iter len list locals map max memoryview min next object oct open ord pow print property quit range repr reversed " +
	" round set setattr slice sorted staticmethod str sum super tuple type vars zip " +
	" BrokenPipeError ConnectionError ConnectionResetError FileExistsError FileNotFoundError IOError ModuleNotFoundError " +
	" NotImplementedError PermissionError RecursionError TimeoutError Warning "
