package narrow

import (
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// LibraryFacts holds the names through which a library can depend on a class of the program, or stop its flow.
// The zero value is empty. A nil *LibraryFacts means that the libraries are unknown, so every fact may hold of every name.
type LibraryFacts struct {
	names map[string]libraryFact
}

type libraryFact uint8

const (
	// structural says that a protocol declares the name, or that a call-site inferred function reads it from an argument.
	structural libraryFact = 1 << iota
	// abstract says that some class may have an abstract method of the name.
	abstract
	// noReturn says that a call of the name may not return.
	noReturn
	// protocolAlias says that the name may stand for Protocol.
	protocolAlias
)

func (f *LibraryFacts) has(name string, fact libraryFact) bool {
	return f == nil || f.names[name]&fact != 0
}

func (f *LibraryFacts) set(fact libraryFact, names ...string) {
	if f.names == nil {
		f.names = map[string]libraryFact{}
	}
	for _, name := range names {
		f.names[strings.Clone(name)] |= fact // The clone lets the source be freed.
	}
}

// add records the facts of a library's module. untyped says that pyright infers the results of its unannotated functions.
func (f *LibraryFacts) add(o *outline.Outline, untyped bool) {
	imported := map[string]bool{}
	for _, i := range o.Imports {
		b := o.Parts[i].Binding
		imported[b.Alias] = true
		if b.Name == "Protocol" {
			f.set(protocolAlias, b.Alias)
		}
	}
	for _, m := range o.Mentioning("Protocol") {
		if p := &o.Parts[m.Part]; p.Kind == outline.Variable {
			f.set(protocolAlias, p.Defines...)
		}
	}
	isProtocol := func(b outline.Base) bool { return b.Name == "Protocol" || f.has(b.Name, protocolAlias) }
	for i := range o.Parts {
		p := &o.Parts[i]
		if !p.Global && slices.ContainsFunc(o.Classes[p.Class].Bases, isProtocol) {
			f.set(structural, p.Defines...)
		}
		if p.Is(outline.Abstract) {
			f.set(abstract, p.Defines...)
		}
		if isNever(p.Returns) || untyped && p.Is(outline.Raises) {
			f.set(noReturn, p.Defines...)
		}
	}
	for _, m := range o.Mentions {
		p := &o.Parts[m.Part]
		mayBeOnArgument := m.Is(outline.Attribute) && !imported[m.Root]
		if untyped && p.Is(outline.CallSiteInferred) && mayBeOnArgument {
			f.set(structural, m.Name)
		}
		if isNever(m.Name) && p.Kind == outline.Variable {
			f.set(noReturn, p.Defines...)
		}
	}
}

func isNever(name string) bool { return name == "NoReturn" || name == "Never" }

// isExitName reports whether a name is one of those that end a program or a test, however they are declared.
func isExitName(name string) bool {
	return slices.Contains([]string{"exit", "quit", "fail", "skip", "xfail"}, name)
}
