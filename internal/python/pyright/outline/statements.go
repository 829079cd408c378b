package outline

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// annotation returns the declared type of a variable's statement, with the tokens on each side of it.
func annotation(s *syntax.Statement) (before, declared, after tokens) {
	all := tokens(s.Tokens)
	value := all.index("=")
	if colon := all[:value].index(":"); s.Keyword == "" && colon < value {
		return all[:colon], all[colon+1 : value], all[value:]
	}
	return all, nil, nil
}

// isCallStatement reports whether the statement is an expression that ends in a call.
func isCallStatement(s *syntax.Statement) bool {
	return s.Keyword == "" && len(s.Targets) == 0 && s.Tokens[len(s.Tokens)-1].Is(")")
}

// isTerminator reports whether the statement can keep the next one from running, without a call.
func isTerminator(s *syntax.Statement) bool {
	return slices.Contains([]string{"return", "raise", "break", "continue", "assert", "while"}, s.Keyword)
}

// continuesChain reports whether a clause belongs to the compound statement before it.
func continuesChain(s *syntax.Statement) bool {
	return slices.Contains([]string{"elif", "else", "except", "finally"}, s.Keyword)
}

// calls appends the last name of each thing that a statement calls, unless the list has it.
func calls(list []string, s *syntax.Statement) []string {
	all := tokens(s.Tokens)
	for i, t := range all {
		isCalled := t.Kind == syntax.Name && all.at(i+1).Is("(") && !all.at(i-1).IsAny("def", "class")
		if isCalled && !slices.Contains(list[max(0, len(list)-recentCalls):], t.Identifier()) {
			list = append(list, t.Identifier())
		}
	}
	return list
}

// recentCalls bounds the search for a repeat, which only saves memory.
const recentCalls = 64

// boundNames returns the names that a statement binds, other than by an import.
// If narrowed is set, it includes those whose attribute or item is assigned, since "a.b = 1" narrows a.b.
func boundNames(s *syntax.Statement, narrowed bool) (names []string) {
	if s.Name != "" {
		names = append(names, s.Name)
	}
	for _, target := range s.Targets {
		if all := tokens(target).names(); len(all) > 0 && (len(target) == 1 || narrowed) {
			names = append(names, all[0])
		}
	}
	all := tokens(s.Tokens)
	for i, t := range all {
		captures := s.Keyword == "case" && i > 0 && !all.at(i-1).Is(".") && !all.at(i+1).IsAny(".", "(", "=")
		if t.Kind == syntax.Name && (captures || s.Keyword == "except" && all.at(i-1).Is("as")) {
			names = append(names, t.Identifier())
		}
	}
	return names
}

// stringList returns the strings of a plain list or tuple that the statement assigns, or nil.
func stringList(s *syntax.Statement) []string {
	_, value := tokens(s.Tokens).cut("=")
	if len(s.Targets) != 1 || len(s.Targets[0]) != 1 || !value.at(0).IsAny("[", "(") || value.matchingBracket(0) != len(value)-1 {
		return nil
	}
	names := []string{}
	for _, item := range value[1 : len(value)-1].items() {
		if len(item) != 1 || item[0].Kind != syntax.String || strings.Contains(item[0].Text, `\`) {
			return nil
		}
		names = append(names, item[0].Unquoted())
	}
	return names
}
