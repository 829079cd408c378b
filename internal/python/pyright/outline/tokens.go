package outline

import (
	"slices"

	"shadowlens/internal/python/syntax"
)

type tokens []syntax.Token

// at returns no token for an index out of range.
func (ts tokens) at(i int) syntax.Token {
	if i < 0 || i >= len(ts) {
		return syntax.Token{}
	}
	return ts[i]
}

func (ts tokens) has(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t syntax.Token) bool { return t.IsAny(texts...) })
}

// matchingBracket returns the index of the bracket that closes the one at i, or len(ts).
func (ts tokens) matchingBracket(i int) int {
	for depth := 0; i < len(ts); i++ {
		if ts[i].IsOpener() {
			depth++
		} else if ts[i].IsCloser() {
			depth--
			if depth == 0 {
				break
			}
		}
	}
	return i
}

// index finds a token outside brackets and the parameters of lambdas, or returns len(ts).
func (ts tokens) index(text string) int {
	lambdas := 0
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case lambdas == 0 && t.Is(text):
			return i
		case t.IsOpener():
			i = ts.matchingBracket(i)
		case t.Is("lambda"):
			lambdas++
		case lambdas > 0 && t.Is(":"):
			lambdas--
		}
	}
	return len(ts)
}

// cut splits around the token that index finds.
func (ts tokens) cut(text string) (before, after tokens) {
	i := ts.index(text)
	return ts[:i], ts[min(i+1, len(ts)):]
}

// items splits a list at its commas.
func (ts tokens) items() (list []tokens) {
	for len(ts) > 0 {
		item, rest := ts.cut(",")
		list = append(list, item)
		ts = rest
	}
	return list
}

// inside returns what the first bracket of that kind holds, and what precedes it.
func (ts tokens) inside(bracket string) (before, inner tokens) {
	i := ts.index(bracket)
	if i == len(ts) {
		return ts, nil
	}
	return ts[:i], ts[i+1 : ts.matchingBracket(i)]
}

// withoutTrailingCommas drops the comma that ends the arguments of a call or the parameters of a def. A tuple keeps its own.
func (ts tokens) withoutTrailingCommas() tokens {
	var kept tokens
	var isCall []bool
	done := 0
	for i, t := range ts {
		switch {
		case t.IsOpener():
			callee := ts.at(i - 1)
			isCall = append(isCall, t.Is("(") && callee.Kind == syntax.Name && !callee.IsAny("match", "case"))
		case t.IsCloser() && len(isCall) > 0:
			if isCall[len(isCall)-1] && ts[i-1].Is(",") {
				kept = append(kept, ts[done:i-1]...)
				done = i
			}
			isCall = isCall[:len(isCall)-1]
		}
	}
	if done == 0 {
		return ts
	}
	return append(kept, ts[done:]...)
}

// unparenthesized drops the parentheses around an expression that is no tuple.
func (ts tokens) unparenthesized() tokens {
	if len(ts) > 2 && ts[0].Is("(") && ts.matchingBracket(0) == len(ts)-1 {
		if inner := ts[1 : len(ts)-1]; inner.index(",") == len(inner) {
			return inner
		}
	}
	return ts
}

// isDotted reports whether the tokens are a name, with or without attributes.
func (ts tokens) isDotted() bool {
	for i, t := range ts {
		if i%2 == 0 && t.Kind != syntax.Name || i%2 == 1 && !t.Is(".") {
			return false
		}
	}
	return len(ts)%2 == 1
}

func (ts tokens) names() (names []string) {
	for _, t := range ts {
		if t.Kind == syntax.Name {
			names = append(names, t.Identifier())
		}
	}
	return names
}

// dottedNames returns each name that is looked up, with the attributes that follow it. Keywords are among them.
func (ts tokens) dottedNames() (chains [][]string) {
	for i, t := range ts {
		// Before "=" stands an argument's keyword or a target, and after "!" an f-string's conversion.
		if t.Kind != syntax.Name || ts.at(i-1).IsAny(".", "!") || ts.at(i+1).Is("=") {
			continue
		}
		chain := []string{t.Identifier()}
		for next := i + 1; ts.at(next).Is(".") && ts.at(next+1).Kind == syntax.Name; next += 2 {
			chain = append(chain, ts[next+1].Identifier())
		}
		chains = append(chains, chain)
	}
	return chains
}

// namesAndReferences returns the names, with those in strings that may be forward references.
func (ts tokens) namesAndReferences() []string {
	names := ts.names()
	for _, t := range ts {
		if t.Kind == syntax.String {
			names = append(names, typeTokens(t.Unquoted()).names()...)
		}
	}
	return names
}
