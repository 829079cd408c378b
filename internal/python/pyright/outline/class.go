package outline

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

func (b *builder) class(s *syntax.Statement, at place) {
	class := readClass(s)
	index := len(b.outline.Classes)
	d := b.importTimePart(ClassHeader, s, at)
	d.Defines = boundNames(s, false)
	d.HeaderOf = index
	d.Traits = Field
	for _, decorator := range s.Decorators {
		d.read(decorator, at.scope(), 0)
	}
	name, bases := tokens(s.Tokens).inside("(")
	d.hash(s.Name)
	d.read(name[2:], at.scope(), 0) // These are its type parameters.
	d.read(bases, at.scope(), asType)
	class.Header = d.add()
	b.outline.Classes = append(b.outline.Classes, class)

	b.block(s.Body, place{path: at.path + "." + s.Name, class: index, declared: b.declaredMembers(s), loop: at.loop}, true)
	b.outline.Classes[index].Parts = Range{class.Header + 1, len(b.outline.Parts)}
}

func readClass(s *syntax.Statement) Class {
	name, bases := tokens(s.Tokens).inside("(")
	class := Class{Name: s.Name, Decorated: len(s.Decorators) > 0, MayBeReplaced: hasUnknownDecorator(s), HasTypeParameters: name.has("[")}
	for _, base := range bases.items() {
		if keyword, value := base.cut("="); len(value) > 0 {
			class.Decorated = class.Decorated || !keyword.has("metaclass") || !value.at(len(value)-1).Is("ABCMeta")
			base = value
			if !keyword.has("metaclass") {
				continue
			}
		}
		dotted, arguments := base.inside("[")
		class.TypeArguments = append(class.TypeArguments, arguments.namesAndReferences()...)
		isName := dotted.isDotted() && !slices.ContainsFunc(dotted.names(), isDunder) // A base such as x.__class__ is computed.
		if isName && (arguments == nil || len(dotted)+len(arguments)+2 == len(base)) {
			class.Bases = append(class.Bases, Base{Root: dotted[0].Identifier(), Name: dotted[len(dotted)-1].Identifier()})
		} else {
			class.HasDynamicBase = true
		}
	}
	return class
}

// readLocalClass reads a class that stands in a function. Its members get no parts of their own.
func readLocalClass(s *syntax.Statement, in scope) Class {
	class := readClass(s)
	class.HasDynamicBase = class.HasDynamicBase || slices.ContainsFunc(class.Bases, func(base Base) bool { return in.bound[base.Root] })
	for inner := range syntax.InScope(s.Body) {
		class.Members = append(class.Members, boundNames(inner, false)...)
	}
	return class
}

func isDunder(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// knownDecorators neither make a method abstract or a field, nor replace a class.
var knownDecorators = []string{
	"staticmethod", "classmethod", "property", "getter", "setter", "deleter", "overload", "override", "final", "deprecated",
	"cache", "lru_cache", "cached_property", "contextmanager", "asynccontextmanager", "wraps",
	"dataclass", "define", "frozen", "runtime_checkable", "total_ordering", "unique",
}

func hasUnknownDecorator(s *syntax.Statement) bool {
	return slices.ContainsFunc(s.Decorators, func(decorator []syntax.Token) bool {
		name, _ := tokens(decorator).inside("(")
		return !name.isDotted() || !name[len(name)-1].IsAny(knownDecorators...)
	})
}
