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

// declaredType returns a variable's annotation if that alone decides its type.
func (b *builder) declaredType(s *syntax.Statement) tokens {
	_, declared, _ := annotation(s)
	if declared.has(b.qualifiers...) || len(declared) == 1 && declared[0].Kind == syntax.String && typeTokens(unquote(declared[0].Text)).has(b.qualifiers...) {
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
		for _, inner := range s.Body {
			if isTerminator(inner) {
				break
			}
			if target, _, _ := annotation(inner); len(b.declaredType(inner)) > 0 && len(target) == 3 && target[0].Is("self") && target[1].Is(".") {
				declared[target[2].Identifier()] = true
			}
		}
	}
	return declared
}

func (b *builder) stores(f *function) {
	if f.at.class == None {
		return
	}
	members, all := map[int][]string{}, []string(nil)
	for i, s := range f.steps {
		if names := storedMembers(s.Statement, f.receiver(), b.outline.Classes[f.at.class].Name); len(names) > 0 {
			members[i], all = names, append(all, names...)
		}
	}
	if len(all) == 0 {
		return
	}
	if len(members)*len(f.steps) > maxStoreWork || len(b.typeCommentsFrom(f.Span.Start, f.Span.End)) > 0 {
		d := b.whole(Store, f)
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
	d, s := b.draft(Store, f.at), f.steps[index]
	d.Defines = members
	d.takeOpening(f)
	if len(f.parameters) > 0 {
		d.takeParameter(f, f.parameters[0], 0)
	}
	declared := b.declaredType(s.Statement)
	if len(declared) == 0 && slices.ContainsFunc(members, func(name string) bool { return !f.at.declared[name] }) {
		d.takeFeed(f, newFeed(f, index, true))
		d.add()
		return
	}
	// Only the annotation counts, and whether the statement can be reached at all.
	for _, target := range s.Targets {
		d.noteTokens(target)
	}
	d.note(s.Keyword, strconv.Itoa(s.depth))
	d.take(declared, f.inner, asType)
	if slices.ContainsFunc(declared.names(), func(name string) bool { return f.inner.bound[name] }) {
		d.takeFeed(f, newFeed(f, index, true))
	}
	for i, matters := range newFeed(f, index, false).matters {
		if s := f.steps[i]; matters && i != index && (len(s.Body) > 0 || isTerminator(s.Statement)) {
			d.note(strconv.Itoa(s.depth))
			d.noteTokens(deciding(s))
		}
	}
	d.add()
}

// deciding returns as much of a statement that ends a path as decides whether it does.
func deciding(s step) tokens {
	switch all := tokens(s.Tokens); {
	case s.Keyword == "return", s.Keyword == "raise":
		return all[:1]
	case isCallStatement(s.Statement) && !s.Has("if") && !s.Has("and") && !s.Has("or"):
		for i := 0; i < len(all); i++ {
			if opens(all[i]) {
				if all.closer(i) == len(all)-1 {
					return all[:i]
				}
				i = all.closer(i)
			}
		}
	}
	return s.Tokens
}

// feed is the statements and parameters on which the value of one store depends.
type feed struct {
	f *function
	// matters marks the steps that count, and feeds those among them that give a value or narrow one.
	matters, feeds []bool
	// used holds the local names, and the receiver's attributes with a dot before them, that the feeding steps read.
	used map[string]bool
}

// newFeed follows a store backwards. Without values, it keeps only what may make the store unreachable outright.
func newFeed(f *function, index int, values bool) *feed {
	fd := &feed{f: f, matters: make([]bool, len(f.steps)), feeds: make([]bool, len(f.steps)), used: map[string]bool{}}
	end := index
	if f.steps[index].repeats || f.steps[index].nested {
		end = len(f.steps)
	}
	fd.include(index, true)
	for grew := true; grew; {
		grew = false
		for i, s := range slices.Backward(f.steps) {
			parentFeeds := s.nested && fd.feeds[s.parent]
			if !fd.feeds[i] && values && (parentFeeds || i < end && fd.isSetBy(s) || fd.isBoundBy(s)) {
				fd.include(i, true)
				grew = true
			} else if i < end && !fd.matters[i] && !s.nested && (isTerminator(s.Statement) || values && isCallStatement(s.Statement)) {
				fd.include(i, len(deciding(s)) == len(s.Tokens))
				grew = true
			}
		}
	}
	return fd
}

// include adds a step, and the headers that decide whether it runs.
func (fd *feed) include(index int, feeds bool) {
	if fd.feeds[index] || fd.matters[index] && !feeds {
		return
	}
	fd.matters[index], fd.feeds[index] = true, feeds
	s := fd.f.steps[index]
	if feeds {
		for _, ts := range append([][]syntax.Token{s.Tokens}, s.Decorators...) {
			for i := range ts {
				if key := fd.key(ts, i); key != "" {
					fd.used[key] = true
				}
			}
		}
	}
	if s.parent != None {
		fd.include(s.parent, true)
	}
	if s.chain != index {
		fd.include(s.chain, true) // which brings the other clauses
		return
	}
	for i := index; len(s.Body) > 0 && i < len(fd.f.steps) && (fd.f.steps[i].chain == s.chain || fd.f.steps[i].depth > s.depth); i++ {
		if fd.f.steps[i].chain == s.chain {
			fd.include(i, true)
		}
	}
}

// key names the variable that starts at a token, or is "".
func (fd *feed) key(ts tokens, i int) string {
	switch {
	case ts[i].Kind == syntax.String:
		if names := typeTokens(unquote(ts[i].Text)).names(); len(names) > 0 {
			return names[0] // a forward reference to a local class or alias
		}
		return ""
	case ts[i].Kind != syntax.Name || ts.at(i-1).Is("."):
		return ""
	case ts[i].Is(fd.f.inner.self) && ts.at(i+1).Is("."):
		return "." + ts.at(i+2).Identifier()
	}
	return ts[i].Identifier()
}

// isBoundBy counts for steps after the store too: a closure sees every value of a variable, and a declaration holds throughout.
func (fd *feed) isBoundBy(s step) bool {
	isUsed := func(name string) bool { return fd.used[name] }
	if s.Keyword == "import" || s.Keyword == "from" {
		return s.Has("*") || slices.ContainsFunc(tokens(s.Tokens).names(), isUsed)
	}
	return slices.ContainsFunc(boundNames(s.Statement, false), isUsed)
}

func (fd *feed) isSetBy(s step) bool {
	return slices.ContainsFunc(s.Targets, func(target []syntax.Token) bool {
		first := slices.IndexFunc(target, func(t syntax.Token) bool { return t.Kind == syntax.Name })
		return first >= 0 && fd.used[fd.key(target, first)]
	})
}

func (d *draft) takeFeed(f *function, fd *feed) {
	for i, p := range f.parameters {
		if fd.used[p.name] && i > 0 && len(p.declared) == 0 {
			d.takeHeader(f, 0)
			d.inherit(f)
		} else if fd.used[p.name] {
			d.takeParameter(f, p, 0)
		}
	}
	for i, s := range f.steps {
		if fd.feeds[i] {
			d.takeInner(s, f.inner)
		} else if fd.matters[i] {
			// Whether a call returns is the business of the Body part, which cuts the stores.
			d.note(strconv.Itoa(s.depth))
			d.noteTokens(deciding(s))
		}
	}
}
