package outline

import (
	"slices"
	"strconv"

	"shadowlens/internal/python/syntax"
)

// maxStoreWork bounds stores times statements in a method. Beyond it, all its stores are one part.
const maxStoreWork = 40_000

// storedMembers returns the members that a statement of a method may declare, through its receiver or its class's name.
func storedMembers(s *syntax.Statement, owners ...string) (members []string) {
	for _, target := range s.Targets {
		ts := tokens(target)
		if names := ts.names(); len(names) == 2 && ts.at(len(ts)-2).Is(".") && slices.Contains(owners, names[0]) {
			members = append(members, names[1])
		}
	}
	return members
}

// declaredType returns a variable's annotation if that alone decides its type. In "x: Final = 1" it does not.
func (b *builder) declaredType(s *syntax.Statement) tokens {
	_, declared, _ := annotation(s)
	if slices.ContainsFunc(declared.namesAndReferences(), func(name string) bool { return slices.Contains(b.qualifiers, name) }) {
		return nil
	}
	return declared
}

// declaredMembers returns the members that a class surely annotates, whose other stores then say nothing of their type.
func (b *builder) declaredMembers(class *syntax.Statement) map[string]bool {
	declared := map[string]bool{}
	for _, s := range class.Body {
		if len(b.declaredType(s)) > 0 && len(s.Targets) > 0 && len(s.Targets[0]) == 1 {
			declared[s.Targets[0][0].Identifier()] = true
		}
		if s.Keyword != "def" || s.Name != "__init__" || len(s.Decorators) > 0 {
			continue
		}
		parameters := readParameters(s)
		for _, inner := range s.Body {
			if isTerminator(inner) {
				break
			}
			target, _, _ := annotation(inner)
			isOnSelf := len(target) == 3 && len(parameters) > 0 && target[0].Is(parameters[0].name) && target[1].Is(".")
			if isOnSelf && len(b.declaredType(inner)) > 0 {
				declared[target[2].Identifier()] = true
			}
		}
	}
	return declared
}

// stores gives each of a method's stores to a member a part of its own, with the statements that its value depends on.
//
//	def __init__(self, text: str) -> None:
//	    count = len(text)     # belongs to the store of size
//	    label = text.upper()  # does not
//	    self.size = count
func (b *builder) stores(f *function) {
	if f.at.class == None {
		return
	}
	members := map[int][]string{}
	var all []string
	for i, s := range f.steps {
		if names := storedMembers(s.Statement, f.receiver(), b.outline.Classes[f.at.class].Name); len(names) > 0 {
			members[i] = names
			all = append(all, names...)
		}
	}
	if len(all) == 0 {
		return
	}
	if len(members)*len(f.steps) > maxStoreWork || len(b.typeCommentsFrom(f.Span.Start, f.Span.End)) > 0 {
		d := b.wholeFunction(Store, f)
		d.Defines = all
		d.add()
		return
	}
	for i := range f.steps {
		if members[i] != nil {
			b.store(f, i, members[i])
		}
	}
}

func (b *builder) store(f *function, index int, members []string) {
	d := b.newPart(Store, f.at)
	s := f.steps[index]
	d.Defines = members
	d.readOpening(f)
	if len(f.parameters) > 0 {
		d.readParameter(f, f.parameters[0])
	}
	declared := b.declaredType(s.Statement)
	if len(declared) == 0 && slices.ContainsFunc(members, func(name string) bool { return !f.at.declared[name] }) {
		d.readDependencies(f, findDependencies(f, index, true))
		d.add()
		return
	}
	// Only the annotation counts, and whether the statement can be reached at all.
	for _, target := range s.Targets {
		d.hashTokens(target)
	}
	d.hash(s.Keyword, strconv.Itoa(s.depth))
	d.read(declared, f.inner, asType)
	if slices.ContainsFunc(declared.namesAndReferences(), func(name string) bool { return f.inner.bound[name] }) {
		d.readDependencies(f, findDependencies(f, index, true))
	}
	for i, included := range findDependencies(f, index, false).included {
		if s := f.steps[i]; included && i != index && (len(s.Body) > 0 || isTerminator(s.Statement)) {
			d.hash(strconv.Itoa(s.depth))
			d.hashTokens(controlTokens(s))
		}
	}
	d.add()
}
