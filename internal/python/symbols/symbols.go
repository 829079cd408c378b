// Package symbols lists the names that a module offers to other code, and says which of them a patch takes away or alters.
// It reads syntax alone, and knows no checker.
package symbols

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/syntax"
)

// Table holds a module's symbols by dotted name, as in "Cart" and "Cart.total".
// It has what the module and its classes bind under any condition, and what methods store on their first parameter.
type Table map[string]Symbol

// Symbol is all the statements that bind one name.
type Symbol struct {
	Statements []*syntax.Statement
	// Signature is what a user relies on: the decorators and headers of a function or a class, or a variable's annotation.
	Signature string
}

// Read returns the table of a module, or the *syntax.Error that keeps it from being known. A star import is the symbol "*".
func Read(source string) (Table, error) {
	file, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	return Of(file), nil
}

// Of returns the table of a module that has been parsed.
func Of(file *syntax.File) Table {
	t := Table{}
	t.addBlock("", file.Body)
	return t
}

func (t Table) addBlock(prefix string, body []*syntax.Statement) {
	for s := range syntax.InScope(body) {
		for _, name := range BoundNames(s) {
			t.add(prefix+name, s)
		}
		if s.Keyword == "class" {
			t.addBlock(prefix+s.Name+".", s.Body)
		} else if s.Keyword == "def" && prefix != "" {
			t.addStores(prefix, s)
		}
	}
}

func (t Table) addStores(prefix string, method *syntax.Statement) {
	receiver := method.Tokens[slices.IndexFunc(method.Tokens, func(t syntax.Token) bool { return t.Is("(") })+1]
	for s := range syntax.Walk(method.Body, func(s *syntax.Statement) bool { return s.Keyword != "class" }) {
		for _, target := range s.Targets {
			if len(target) == 3 && target[0].Is(receiver.Text) && target[1].Is(".") && s.Keyword != "del" {
				t.add(prefix+target[2].Identifier(), s)
			}
		}
	}
}

func (t Table) add(name string, s *syntax.Statement) {
	symbol := t[name]
	symbol.Statements = append(symbol.Statements, s)
	symbol.Signature += signature(s)
	t[name] = symbol
}

// BoundNames returns the names that a statement itself binds in its scope.
func BoundNames(s *syntax.Statement) (names []string) {
	switch s.Keyword {
	case "def", "class", "type":
		return []string{s.Name}
	case "import", "from":
		return lists.Map(Imports(s), func(i Import) string { return i.Name })
	case "del":
		return nil
	}
	for _, target := range s.Targets {
		if len(target) == 1 {
			names = append(names, target[0].Identifier())
		}
	}
	return names
}

func signature(s *syntax.Statement) string {
	var tokens []syntax.Token
	switch {
	case s.IsDefinition():
		tokens = append(slices.Concat(s.Decorators...), s.Tokens...)
	case s.Keyword == "" && len(s.Targets) > 0 && s.Tokens[min(len(s.Targets[0]), len(s.Tokens)-1)].Is(":"):
		tokens = s.Tokens
		if value := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Is("=") }); value >= 0 {
			tokens = tokens[:value+1] // having a default is part of a field's signature
		}
	}
	var text strings.Builder
	for i, t := range tokens {
		if !t.Is(",") || i+1 == len(tokens) || !tokens[i+1].Is(")") { // a formatter may add a trailing comma
			text.WriteString(t.Text + " ")
		}
	}
	return text.String()
}

// Difference holds dotted names, sorted.
type Difference struct {
	// Altered holds those that have another signature.
	Removed, Added, Altered []string
}

// Compare returns what becomes of a module's symbols. The table of a module that is not there is nil.
func Compare(before, after Table) (d Difference) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if current, kept := after[name]; !kept {
			d.Removed = append(d.Removed, name)
		} else if current.Signature != before[name].Signature {
			d.Altered = append(d.Altered, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if _, known := before[name]; !known {
			d.Added = append(d.Added, name)
		}
	}
	return d
}
