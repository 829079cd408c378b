package narrow

import (
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// Vocabulary holds the names through which code outside the program can depend on a class inside it, or end its flow.
// The zero value is empty. A nil *Vocabulary is one that is not known, and so may hold any name.
type Vocabulary struct {
	words map[string]sense
}

type sense uint8

const (
	// structural: a protocol declares it, or a function whose result is inferred at each call reads it from an argument.
	structural sense = 1 << iota
	abstract
	// diverging: a call to it may not return.
	diverging
)

func (v *Vocabulary) has(name string, s sense) bool { return v == nil || v.words[name]&s != 0 }

// Learn adds the words of a library's module. inferred says that pyright infers the results of its unannotated functions.
// A module with a syntax error has none.
func (v *Vocabulary) Learn(m *Module, inferred bool) {
	o := m.outline()
	if o == nil {
		return
	}
	if v.words == nil {
		v.words = map[string]sense{}
	}
	add := func(s sense, names ...string) {
		for _, name := range names {
			v.words[strings.Clone(name)] |= s // without keeping the source alive
		}
	}
	imported, protocols := map[string]bool{}, []string{"Protocol"}
	for _, i := range o.Imports {
		b := o.Parts[i].Binding
		if imported[b.Alias] = true; b.Name == "Protocol" {
			protocols = append(protocols, b.Alias)
		}
	}
	isProtocol := func(b outline.Base) bool { return slices.Contains(protocols, b.Name) }
	for i := range o.Parts {
		p := &o.Parts[i]
		if !p.Global && slices.ContainsFunc(o.Classes[p.Class].Bases, isProtocol) {
			add(structural, p.Defines...)
		}
		if p.Is(outline.Abstract) {
			add(abstract, p.Defines...)
		}
		if isNever(p.Returns) || inferred && p.Is(outline.Raises) {
			add(diverging, p.Defines...)
		}
	}
	for _, mention := range o.Mentions {
		p := &o.Parts[mention.Part]
		if inferred && p.Is(outline.Adapts) && mention.Is(outline.Attribute) && !mention.Is(outline.OnSelf) && !imported[mention.Root] {
			add(structural, mention.Name)
		}
		if isNever(mention.Name) && p.Kind == outline.Variable {
			add(diverging, p.Defines...)
		}
	}
}

func isNever(name string) bool { return name == "NoReturn" || name == "Never" }

// isFinalName knows the callables that end a program or a test, whatever their form.
func isFinalName(name string) bool {
	return slices.Contains([]string{"exit", "quit", "fail", "skip", "xfail"}, name)
}
