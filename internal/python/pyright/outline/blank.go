package outline

import (
	"strings"

	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// Function is a function whose body tells other code nothing but whether it is a generator, or that it returns None.
type Function struct {
	// Span runs from its first decorator to its last token.
	syntax.Span
	// Body is the index of its Body part.
	Body int
	// Uses lists, with commas, the imports and private names of the module that its body accesses. See [ParseWithUses].
	Uses string
	// InDoubt says that blanking it may change what pyright reports as unused, in spite of Uses.
	InDoubt   bool
	bodyStart int
	standIn   string
}

// standIn returns a statement that tells callers what a function's body does. None looks like the body of a stub.
func standIn(function *syntax.Statement) string {
	switch {
	case function.Returns == nil:
		return "assert True" // Pyright infers None.
	case isGenerator(function):
		return "yield"
	}
	return "assert False" // This leaves no return to be checked.
}

// Blank returns source with the bodies of some of its functions, given in order, cut down to one line.
// Every other line stays where it was.
func Blank(source string, functions []Function) string {
	if len(functions) == 0 {
		return source
	}
	var blanked strings.Builder
	done := 0
	for _, f := range functions {
		blanked.WriteString(source[done:f.bodyStart])
		if f.Uses != "" {
			blanked.WriteString("[" + f.Uses + "]; ")
		}
		blanked.WriteString(f.standIn)
		blanked.WriteString(strings.Repeat("\n", text.CountLineEnds(source[f.bodyStart:f.End])))
		done = f.End
	}
	blanked.WriteString(source[done:])
	return blanked.String()
}
