package outline

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// surelyReached returns the steps before the first that pyright may treat as dead code. Dead code binds no name:
//
//	def f():
//	    if not TYPE_CHECKING:
//	        x = 1
//	    return x    # the x of the module
func (f *function) surelyReached() []step {
	for i, s := range f.steps {
		decides := slices.Contains([]string{"if", "elif", "while", "assert"}, s.Keyword)
		if decides && slices.ContainsFunc(tokens(s.Tokens).names(), mayBeStatic) || s.Keyword == "while" || s.Keyword == "finally" {
			return f.steps[:i]
		}
		if !isTerminator(s.Statement) || s.Keyword == "assert" {
			continue
		}
		// The next step is sure to be reachable only if this one ends the block of an if or an elif.
		inBranch := s.parent != None && isOneOf(f.steps[s.parent].Tokens[0], "if", "elif")
		endsBlock := i+1 == len(f.steps) || f.steps[i+1].depth < s.depth
		if !inBranch || !endsBlock {
			return f.steps[:i]
		}
	}
	return f.steps
}

// mayBeStatic reports whether a name can let pyright decide a condition without types.
func mayBeStatic(name string) bool {
	return name == strings.ToUpper(name) || slices.Contains([]string{"True", "False", "version_info", "platform", "os"}, name)
}

// bindings returns every name that the function, or anything inside it, binds other than by an import.
func (f *function) bindings() map[string]bool {
	bound := map[string]bool{}
	for _, p := range f.parameters {
		bound[p.name] = true
	}
	for _, s := range f.steps {
		for _, name := range boundNames(s.Statement, false) {
			bound[name] = true
		}
		if s.Keyword == "def" {
			for _, p := range readParameters(s.Statement) {
				bound[p.name] = true
			}
		}
	}
	return bound
}

// localCalls returns the function's calls of its own parameters, locals and inner functions, which no index has a name for.
// They give a nameless Call, which may not return. The exception is a local that only abbreviates an attribute:
//
//	add = lines.append
//	add("x")    # a call of append
func (f *function) localCalls() (list []Call) {
	others := &function{parameters: f.parameters}
	for _, s := range f.steps {
		if all := tokens(s.Tokens); all.at(1).Is("=") && len(all) > 3 && all[2:].isDotted() {
			list = append(list, Call{Name: all[len(all)-1].Identifier(), IsStatement: true})
		} else {
			others.steps = append(others.steps, s)
		}
	}
	opaque := others.bindings()
	called := false
	for _, s := range f.steps {
		all := tokens(s.Tokens)
		for i, t := range all {
			if t.Kind != syntax.Name || !all.at(i+1).Is("(") || isOneOf(all.at(i-1), ".", "def", "class") {
				continue
			}
			if opaque[t.Identifier()] {
				return []Call{{IsStatement: true}}
			}
			called = called || f.inner.bound[t.Identifier()]
		}
	}
	if !called {
		return nil
	}
	return list
}

// readLocalClass reads a class that stands in a function. Its members get no parts of their own.
func readLocalClass(s *syntax.Statement, in scope) Class {
	class := readClass(s)
	class.HasDynamicBase = class.HasDynamicBase || slices.ContainsFunc(class.Bases, func(base Base) bool { return in.bound[base.Root] })
	for inner := range syntax.Walk(s.Body, func(s *syntax.Statement) bool { return s.Keyword != "def" && s.Keyword != "class" }) {
		class.Members = append(class.Members, boundNames(inner, false)...)
	}
	return class
}
