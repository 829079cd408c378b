package outline

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// hidesBody reports whether callers can learn nothing from the function's body except whether it is a generator.
//
//	def size() -> int: return 1    # hidden
//	def size(): return 1           # not hidden: callers see int
func (f *function) hidesBody() bool {
	// Without a declared type pyright infers one from the body, except for __init__.
	if f.Returns == nil && (f.Name != "__init__" || f.at.class == None) || isStubLike(f.Body) {
		return false
	}
	// Callers of a plain def see its declared type, whether it is a generator or not.
	if f.Returns != nil && !f.Tokens[0].Is("async") {
		return true
	}
	// Pyright credits a function with the yield of an inner one when the inner one is unreachable.
	return isGenerator(f.Statement) || !slices.ContainsFunc(f.steps, func(s step) bool { return s.Has("yield") })
}

// isPlainTest reports whether the function is a test that declares no result, gives none, and returns. Its body then says only "None".
func (f *function) isPlainTest() bool {
	return f.Returns == nil && strings.HasPrefix(f.Name, "test") && !isStubLike(f.Body) && !slices.ContainsFunc(f.steps, func(s step) bool {
		return !s.nested && (s.givesValue() || s.mayNeverEnd())
	})
}

// mayNeverEnd reports whether a statement may make pyright infer NoReturn for its function. It knows such calls only by their usual names.
func (s step) mayNeverEnd() bool {
	switch s.Keyword {
	case "raise", "while":
		return true
	case "assert":
		return tokens(s.Tokens).at(1).IsAny("False", "0")
	}
	return slices.ContainsFunc(calls(nil, s.Statement), func(name string) bool {
		return slices.Contains([]string{"exit", "_exit", "quit", "abort", "fail", "skip", "xfail", "assert_never"}, name)
	})
}

// isCallSiteInferred reports whether pyright may infer the result of the function, or of one inside it, from the arguments of a call.
func (f *function) isCallSiteInferred() bool {
	infers := func(s *syntax.Statement, receivers int) bool {
		return s.Keyword == "def" && s.Returns == nil && len(s.Decorators) == 0 && !s.Tokens[0].Is("async") &&
			hasUntypedParameter(readParameters(s), receivers)
	}
	if !f.givesValue() {
		return false
	}
	receivers := min(len(f.receiver()), 1)
	return infers(f.Statement, receivers) || slices.ContainsFunc(f.steps, func(s step) bool { return infers(s.Statement, 0) })
}

// givesValue reports whether the function, or one inside it, returns or yields anything.
func (f *function) givesValue() bool {
	return slices.ContainsFunc(f.steps, step.givesValue)
}

func (s step) givesValue() bool { return s.Keyword == "return" && len(s.Tokens) > 1 || s.Has("yield") }

// isGenerator reports whether the function holds a yield that is surely its own.
func isGenerator(function *syntax.Statement) bool {
	for s := range syntax.InScope(function.Body) {
		// Without a colon there is no lambda to own the yield, and no annotation in which pyright may overlook it.
		if s.Tokens[0].Is("yield") || s.Has("yield") && !s.Has(":") {
			return true
		}
	}
	return false
}

// isStubLike reports whether pyright could take the body for a missing implementation.
// That decides whether an abstract method, or a method of a protocol, may be inherited or called.
//
//	def area(self) -> int: ...
//	def area(self) -> int: raise error    # if error turns out to be a NotImplementedError
func isStubLike(body []*syntax.Statement) bool {
	placeholder, hasCode := false, false
	for _, s := range body {
		switch {
		case len(s.Body) > 0:
			return false
		case s.Keyword == "raise", isEllipsis(s):
			placeholder = true
		case s.Keyword != "pass" && !s.IsDocstring():
			hasCode = true
		}
	}
	return placeholder || !hasCode
}

func isEllipsis(s *syntax.Statement) bool {
	return !slices.ContainsFunc(s.Tokens, func(t syntax.Token) bool { return !t.IsAny("...", "(", ")") })
}
