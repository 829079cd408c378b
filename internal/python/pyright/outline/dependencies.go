package outline

import (
	"slices"
	"strconv"

	"shadowlens/internal/python/syntax"
)

// dependencies holds the statements and parameters on which the value of one store depends.
type dependencies struct {
	f *function
	// included marks the steps that the store depends on. byValue marks those among them that give a value or narrow one.
	included, byValue []bool
	// used holds the local names, and the receiver's attributes with a dot before them, that those steps read.
	used map[string]bool
}

// findDependencies follows a store backwards. Without values, it keeps only what may make the store unreachable outright.
func findDependencies(f *function, index int, values bool) *dependencies {
	deps := &dependencies{f: f, included: make([]bool, len(f.steps)), byValue: make([]bool, len(f.steps)), used: map[string]bool{}}
	end := index
	if f.steps[index].inLoop || f.steps[index].nested {
		end = len(f.steps)
	}
	deps.include(index, true)
	for grew := true; grew; {
		grew = false
		for i, s := range slices.Backward(f.steps) {
			parentByValue := s.nested && deps.byValue[s.parent]
			mayStopFlow := !s.nested && (isTerminator(s.Statement) || values && isCallStatement(s.Statement))
			if !deps.byValue[i] && values && (parentByValue || i < end && deps.isSetBy(s) || deps.isBoundBy(s)) {
				deps.include(i, true)
				grew = true
			} else if i < end && !deps.included[i] && mayStopFlow {
				deps.include(i, len(controlTokens(s)) == len(s.Tokens))
				grew = true
			}
		}
	}
	return deps
}

// include adds a step, and the headers that decide whether it runs.
func (deps *dependencies) include(index int, byValue bool) {
	if deps.byValue[index] || deps.included[index] && !byValue {
		return
	}
	deps.included[index] = true
	deps.byValue[index] = byValue
	s := deps.f.steps[index]
	if byValue {
		for _, ts := range append([][]syntax.Token{s.Tokens}, s.Decorators...) {
			deps.use(ts)
		}
	} else {
		deps.use(controlTokens(s))
	}
	if s.parent != None {
		deps.include(s.parent, true)
	}
	if s.chain != index {
		deps.include(s.chain, true) // The first clause includes the others.
		return
	}
	steps := deps.f.steps
	for i := index; len(s.Body) > 0 && i < len(steps) && (steps[i].chain == s.chain || steps[i].depth > s.depth); i++ {
		if steps[i].chain == s.chain {
			deps.include(i, true)
		}
	}
}

// use records the variables that some tokens read.
func (deps *dependencies) use(ts tokens) {
	for i, t := range ts {
		if t.Kind == syntax.Name && !ts.at(i-1).Is(".") {
			deps.used[t.Identifier()] = true
			deps.used[deps.key(ts, i)] = true
		} else if t.Kind == syntax.String {
			for _, name := range ts[i : i+1].namesAndReferences() {
				deps.used[name] = true
			}
		}
	}
}

// key names the variable that starts at a name: the name itself, or an attribute of the receiver.
func (deps *dependencies) key(ts tokens, i int) string {
	if ts[i].Is(deps.f.receiver()) && ts.at(i+1).Is(".") {
		return "." + ts.at(i+2).Identifier()
	}
	return ts[i].Identifier()
}

// isBoundBy reports whether a step binds a used name. It applies to steps after the store too,
// since a closure sees every value of a variable, and a declaration holds throughout.
func (deps *dependencies) isBoundBy(s step) bool {
	isUsed := func(name string) bool { return deps.used[name] }
	if s.IsImport() {
		return s.Has("*") || slices.ContainsFunc(tokens(s.Tokens).names(), isUsed)
	}
	return slices.ContainsFunc(boundNames(s.Statement, false), isUsed)
}

// isSetBy reports whether a step assigns a used variable, or an attribute or item of one.
func (deps *dependencies) isSetBy(s step) bool {
	return slices.ContainsFunc(s.Targets, func(target []syntax.Token) bool {
		first := slices.IndexFunc(target, func(t syntax.Token) bool { return t.Kind == syntax.Name })
		return first >= 0 && deps.used[deps.key(target, first)]
	})
}

func (d *draft) readDependencies(f *function, deps *dependencies) {
	for i, p := range f.parameters {
		if deps.used[p.name] && i > 0 && len(p.declared) == 0 {
			d.readHeader(f)
			d.mentionOverridden(f)
		} else if deps.used[p.name] {
			d.readParameter(f, p)
		}
	}
	for i, s := range f.steps {
		if deps.byValue[i] {
			d.readStep(s, f.inner)
		} else if deps.included[i] {
			// What is called decides whether the call returns, and so what the code before the store has narrowed.
			d.hash(strconv.Itoa(s.depth))
			d.read(controlTokens(s), f.inner, 0)
		}
	}
}

// controlTokens returns the tokens that decide whether a statement stops the flow: "return" of "return x", and "f" of "f(x)".
func controlTokens(s step) tokens {
	switch all := tokens(s.Tokens); {
	case s.Keyword == "return", s.Keyword == "raise":
		return all[:1]
	case isCallStatement(s.Statement) && !s.Has("if") && !s.Has("and") && !s.Has("or"):
		for i := 0; i < len(all); i++ {
			if all[i].IsOpener() {
				if all.matchingBracket(i) == len(all)-1 {
					return all[:i]
				}
				i = all.matchingBracket(i)
			}
		}
	}
	return s.Tokens
}
