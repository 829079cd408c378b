package references

import (
	"slices"
	"strings"

	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

// classMember looks up an attribute of a class, and not of its instances.
func (s *side) classMember(class object, name string) object {
	return s.once(memberKey{class.module.file, class.class, name}, func() object {
		o := s.outlineOf(class.module.file)
		key := class.class + "." + name
		// The table also has what methods store on self, which the class itself lacks.
		binds := func(statement *syntax.Statement) bool { return slices.Contains(symbols.BoundNames(statement), name) }
		if slices.ContainsFunc(o.table[key].Statements, binds) {
			return s.bound(class.module, key)
		}
		var result object
		for _, base := range s.bases(class) {
			inherited := object{state: unknown}
			if base.class != "" {
				inherited = s.classMember(base, name)
			}
			if inherited.state > result.state {
				result = inherited
			}
		}
		if isDunder(name) || o.stored["."+name] || o.stored[lastPart(class.class)+".*"] || s.mayBeGiven(class, name) {
			return result.orUnknown()
		}
		return result
	})
}

func (s *side) definitionOf(class object) *syntax.Statement {
	statements := s.outlineOf(class.module.file).table[class.class].Statements
	return statements[slices.IndexFunc(statements, func(s *syntax.Statement) bool { return s.Keyword == "class" })]
}

// bases returns the bases of a class that may give it attributes. One that is not known to be a class has no class set.
func (s *side) bases(class object) (list []object) {
	for _, base := range headerArguments(s.definitionOf(class)) {
		chain := chainAt(base.value)
		if base.keyword != "" || len(chain) > 0 && addsNothing(chain[len(chain)-1].Text) {
			continue
		}
		var value object
		if asChain(base.value) != nil || len(chain) > 0 && base.value[2*len(chain)-1].Is("[") {
			value = s.global(class.module, chain)
		}
		if value.state == missing && isBuiltinException(base.value[0].Text) {
			continue
		}
		list = append(list, value)
	}
	return list
}

// mayBeGiven reports whether a class's metaclass or one of its decorators may give it an attribute.
// They are not run, so that is taken to be so if their source is unknown, or has the name in it.
func (s *side) mayBeGiven(class object, name string) bool {
	definition := s.definitionOf(class)
	makers := slices.Clone(definition.Decorators)
	for _, a := range headerArguments(definition) {
		if a.keyword == "metaclass" {
			makers = append(makers, a.value)
		}
	}
	return slices.ContainsFunc(makers, func(tokens []syntax.Token) bool {
		chain := chainAt(tokens)
		if len(chain) > 0 && addsNothing(chain[len(chain)-1].Text) {
			return false
		}
		maker := s.global(class.module, chain)
		if maker.class == "" {
			return true
		}
		o := s.outlineOf(maker.module.file)
		return hasWord(o.source, name) || o.table[maker.class+".__getattr__"].Statements != nil
	})
}

// global looks up a chain of names among a module's globals.
func (s *side) global(m *module, chain []syntax.Token) object {
	if len(chain) == 0 {
		return object{state: unknown}
	}
	result, _ := s.resolve(m.file, dottedName{level: ownScope, parts: identifiers(chain)})
	return result
}

// addsNothing reports whether a well-known base, metaclass or decorator gives a class only dunders and private names.
func addsNothing(name string) bool {
	return slices.Contains([]string{
		"object", "ABC", "ABCMeta", "Generic", "Protocol", "dataclass", "final", "total_ordering", "runtime_checkable",
	}, name)
}

// isBuiltinException goes by the name alone, so it is only for one that the module does not bind.
func isBuiltinException(name string) bool {
	return strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Warning")
}
