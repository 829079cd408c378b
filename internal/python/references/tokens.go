package references

import (
	"slices"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/syntax"
)

func startsWith(tokens []syntax.Token, texts ...string) bool {
	return len(tokens) >= len(texts) && slices.EqualFunc(tokens[:len(texts)], texts, syntax.Token.Is)
}

func identifiers(tokens []syntax.Token) []string { return lists.Map(tokens, syntax.Token.Identifier) }

// chainAt returns the names of the a.b.c with which the tokens start.
func chainAt(tokens []syntax.Token) (chain []syntax.Token) {
	for i := 0; i < len(tokens) && tokens[i].Kind == syntax.Name && (i == 0 || tokens[i-1].Is(".")); i += 2 {
		chain = append(chain, tokens[i])
	}
	return chain
}

// asChain is chainAt for tokens that hold nothing else.
func asChain(tokens []syntax.Token) []syntax.Token {
	if chain := chainAt(tokens); len(tokens) == 2*len(chain)-1 {
		return chain
	}
	return nil
}

// argument is one argument of a call, or one base of a class.
type argument struct {
	keyword string
	value   []syntax.Token
}

// argumentsAt splits the brackets with which the tokens start, and returns how many tokens they span.
func argumentsAt(tokens []syntax.Token) (list []argument, length int) {
	start := 1
	endArgument := func(end int) {
		if value := tokens[start:end]; len(value) > 2 && value[1].Is("=") {
			list = append(list, argument{value[0].Text, value[2:]})
		} else if len(value) > 0 {
			list = append(list, argument{value: value})
		}
		start = end + 1
	}
	depth := 0
	for i, t := range tokens {
		switch {
		case t.IsOpener():
			depth++
		case t.IsCloser():
			depth--
			if depth == 0 {
				endArgument(i)
				return list, i + 1
			}
		case t.Is(",") && depth == 1:
			endArgument(i)
		}
	}
	return list, len(tokens)
}

// headerArguments returns the bases and keywords of a class, or the parameters of a function.
func headerArguments(definition *syntax.Statement) []argument {
	rest := definition.Tokens[slices.IndexFunc(definition.Tokens, func(t syntax.Token) bool { return t.Kind == syntax.Name })+1:]
	if rest[0].Is("[") {
		_, length := argumentsAt(rest)
		rest = rest[length:]
	}
	if !rest[0].Is("(") {
		return nil
	}
	list, _ := argumentsAt(rest)
	return list
}
