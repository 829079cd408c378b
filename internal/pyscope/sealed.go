package pyscope

import (
	"slices"

	"shadowlens/internal/pysyntax"
)

// isSealed reports whether other files can learn nothing from the body of a function but whether it is a generator.
// The function must not lie inside another.
func isSealed(function *pysyntax.Statement) bool {
	// Without a declared type pyright infers one from the body, at each call site if need be.
	if function.Returns == nil || isStubLike(function.Body) {
		return false
	}
	yields := false
	for s := range pysyntax.Walk(function.Body, func(*pysyntax.Statement) bool { return true }) {
		if bindsOutside(s) {
			return false
		}
		yields = yields || s.Has("yield")
	}
	// Pyright credits a function with the yield of an inner one when the inner one is unreachable.
	return !yields || isGenerator(function)
}

// isGenerator reports whether the function holds a yield that is surely its own.
func isGenerator(function *pysyntax.Statement) bool {
	sameScope := func(s *pysyntax.Statement) bool { return s.Keyword != "def" && s.Keyword != "class" }
	for s := range pysyntax.Walk(function.Body, sameScope) {
		// Without a colon there is no lambda to own the yield, and no annotation in which pyright may overlook it.
		if s.Tokens[0].Is("yield") || s.Has("yield") && !s.Has(":") {
			return true
		}
	}
	return false
}

// bindsOutside reports whether a statement in a function can declare something beyond it.
func bindsOutside(s *pysyntax.Statement) bool {
	switch s.Keyword {
	case "global", "nonlocal": // a nonlocal that names a global is an error, but pyright binds it all the same
		return true
	case "import", "from":
		return slices.ContainsFunc(s.Imports(), isTrackedPerFile)
	}
	return slices.ContainsFunc(s.Targets, isAttributeOfName)
}

// isTrackedPerFile reports whether pyright applies the names from this import to the whole file, whatever their scope.
func isTrackedPerFile(i pysyntax.Import) bool {
	return len(i.Module) == 1 &&
		slices.Contains([]string{"__future__", "dataclasses", "sys", "typing", "typing_extensions"}, i.Module[0])
}

// isAttributeOfName reports whether a target is like self.x or (self).x, which can declare a member of a class.
func isAttributeOfName(target []pysyntax.Token) bool {
	last := len(target) - 1
	return last >= 2 && target[last-1].Is(".") && (last == 2 || target[0].Is("(") && target[last-2].Is(")"))
}

// isStubLike reports whether pyright could take the body for a missing implementation, which decides whether a protocol's
// or an abstract method may be inherited or called. It does so for an ellipsis, and for straight-line code that raises
// something whose type turns out to be NotImplementedError.
func isStubLike(body []*pysyntax.Statement) bool {
	placeholder, works := false, false
	for _, s := range body {
		switch {
		case len(s.Body) > 0:
			return false
		case s.Keyword == "raise", isEllipsis(s):
			placeholder = true
		case s.Keyword != "pass" && !isDocstring(s):
			works = true
		}
	}
	return placeholder || !works
}

func isEllipsis(s *pysyntax.Statement) bool {
	return !slices.ContainsFunc(s.Tokens, func(t pysyntax.Token) bool { return !t.Is("...") && !t.Is("(") && !t.Is(")") })
}
