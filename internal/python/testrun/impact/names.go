package impact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/syntax"
	"shadowlens/internal/python/testrun/record"
)

// name is a top-level name of a module. Without a file it is that of a module, or an attribute of anything.
type name struct {
	file fspath.Rel
	text string
}

func at(m *module, p *part) string { return fmt.Sprintf("%s:%d", m.file, p.first) }

// changeBody takes in a function that does something else when it is called.
func (s *selector) changeBody(m *module, p *part) {
	if m != s.modules[m.file] {
		return // The part is new, so the record has nothing of it.
	}
	current := p
	if e := s.edits[m.file]; e != nil {
		current = e.later[p]
	}
	if current != nil && !slices.Contains(s.Watched[m.file], [2]int{current.first, current.last}) {
		s.watch(m.file, [2]int{current.first, current.last})
	}
	for _, i := range s.entries(m, p) {
		// A comprehension in a plain statement runs at import by its nature, and the statement's names stand for it.
		if p.kind == functionPart {
			s.changeIndex(i)
		} else {
			s.changed[i] = true
		}
	}
}

// entries returns the indexes of the sites at which a part was entered.
func (s *selector) entries(m *module, p *part) []int32 {
	return slices.DeleteFunc(slices.Clone(s.sitesOf(record.Function, string(m.file))), func(i int32) bool {
		return s.record.Sites[i].Line < p.first || s.record.Sites[i].Line > p.last
	})
}

// changeUnseenCallers serves a decorated function that was never entered. A compiler such as numba may run it in Python's place.
func (s *selector) changeUnseenCallers(m *module, function *part) {
	if function.isPlain || len(s.entries(m, function)) > 0 {
		return
	}
	called := name{m.file, function.names[0]}
	for _, other := range s.loadedWith(called.text) {
		for _, p := range other.parts {
			if p.kind == functionPart && usesName(p.bodyTokens, called.text, true) {
				s.changeBody(other, p)
			}
		}
	}
}

// changeHead takes in a part that does something else as its module is imported.
func (s *selector) changeHead(m *module, p *part) {
	s.changeSite(record.Module, string(m.file))
	if p.kind == scriptPart {
		return
	}
	if s.withTests[m.file] {
		s.Files[m.file] = true
	}
	switch {
	case !s.isPlain(p):
		s.changeModule(m.file, at(m, p)+" runs at import, and may have effects")
	case s.handed[m.file] && !s.isTestModule(m.file) && !slices.Equal(p.names, []string{"__doc__"}):
		s.all("%s is loaded by name, so a library may read what %s defines", m.file, at(m, p))
	}
	top := p.outermost()
	for _, member := range m.parts {
		if member.outermost() == top {
			s.changeBody(m, member)
		}
	}
	for _, text := range top.names {
		s.changeName(name{m.file, text})
	}
	if len(top.bases) > 0 {
		s.changeName(name{text: "__subclasses__"})
	}
	if slices.Equal(top.names, []string{"__all__"}) {
		s.changeExports(m.file)
	}
}

var word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// changeExports changes the names that only one version of __all__ lists. A module without one exports them all.
func (s *selector) changeExports(file fspath.Rel) {
	e := s.edits[file]
	if e == nil {
		s.changeAllNames(s.modules[file])
		return
	}
	before, after := exports(e.before), exports(e.after)
	if before == nil || after == nil {
		s.changeAllNames(e.before)
	}
	for _, text := range slices.Concat(before, after) {
		if slices.Contains(before, text) != slices.Contains(after, text) {
			s.changeName(name{file, text})
		}
	}
}

func exports(m *module) (words []string) {
	for _, p := range m.parts {
		if slices.Equal(p.names, []string{"__all__"}) {
			words = append(words, word.FindAllString(p.head, -1)...)
		}
	}
	return words
}

// changeModule takes in a file whose import may have any effect. Only that of a test module has bounds.
func (s *selector) changeModule(file fspath.Rel, why string) {
	if !s.isTestModule(file) {
		s.all("%s", why)
		return
	}
	s.Files[file] = true
	if isPython(file) {
		s.changeAllNames(s.module(file))
	}
}

func (s *selector) changeAllNames(m *module) {
	for _, p := range m.parts {
		for _, text := range p.outermost().names {
			if p.kind != importPart || !s.isTestModule(m.file) {
				s.changeName(name{m.file, text})
			}
		}
	}
}

func (s *selector) changeName(n name) {
	if !s.changedNames[n] {
		s.changedNames[n] = true
		s.queue = append(s.queue, n)
	}
}

// spread finds the users of each changed name, and theirs in turn.
func (s *selector) spread() {
	for len(s.queue) > 0 && s.WhyAll == "" {
		n := s.queue[0]
		s.queue = s.queue[1:]
		for _, m := range s.mayUse(n) {
			s.spreadIn(m, n)
		}
		s.spreadToData(n)
	}
}

// mayUse returns the loaded modules that have a name, or that may get at its module's names without spelling them.
func (s *selector) mayUse(n name) []*module {
	return s.loadedWhere(func(file fspath.Rel, source string) bool {
		isNear := n.file != "" && (strings.Contains(source, moduleName(n.file)) || n.file.Base() == "__init__.py")
		// Any code may be handed a module, but nobody hands a test module around.
		if file == n.file || strings.Contains(source, n.text) && (isNear || !s.isTestModule(n.file)) {
			return true
		}
		return isNear && slices.ContainsFunc(append(reflection, "import *"), func(way string) bool { return strings.Contains(source, way) })
	})
}

func (s *selector) spreadIn(m *module, n name) {
	var aliases []string // These stand for the name's module.
	for _, p := range m.parts {
		switch {
		case n.file == "" || !p.mayImport(m.file, n.file):
		case p.names[0] != "*":
			aliases = append(aliases, p.names[0], moduleName(n.file))
		case s.isTestModule(m.file):
			s.Files[m.file] = true
			s.changeName(name{m.file, n.text})
		case s.handed[m.file]:
			s.all("%s is loaded by name, so a library may read %s there", m.file, n.text)
		default:
			s.changeName(name{m.file, n.text})
		}
	}
	if m.file == n.file {
		aliases = append(aliases, "globals", "__name__", "eval", "exec")
	}
	for _, p := range m.parts {
		if p.importsName(n, m.file) || usesName(p.headTokens, n.text, m.file == n.file) && !p.onlyBinds(n.text) || reflects(p.headTokens, aliases) {
			s.changeHead(m, p)
		}
		if usesName(p.bodyTokens, n.text, m.file == n.file || hasImport(p.bodyTokens)) || quotes(p.bodyTokens, n.text) ||
			quotes(p.headTokens, n.text) && p.kind == functionPart || reflects(p.bodyTokens, aliases) {
			s.changeBody(m, p)
		}
	}
	if s.withTests[m.file] && strings.Contains(m.source, ">>>") && slices.Contains(word.FindAllString(m.source, -1), n.text) {
		s.Files[m.file] = true
	}
}

// spreadToData treats a template or a doctest that mentions a changed name as changed itself.
func (s *selector) spreadToData(n name) {
	const largest = 1 << 20
	for site := range s.sites {
		file := fspath.Rel(site.Name)
		if site.Kind != record.File || isPython(file) || !s.before.Has(file) || s.Watched[file] != nil {
			continue
		}
		if _, known := s.sources[file]; !known {
			content, _ := s.before.source(file) // the store keeps no large file, and such a one is no template
			s.sources[file] = content[:min(len(content), largest)]
		}
		if content := s.sources[file]; strings.Contains(content, n.text) && slices.Contains(word.FindAllString(content, -1), n.text) {
			s.changeReaders(file)
		}
	}
}

// mentions reports whether a part of the given file spells out a name.
func (p *part) mentions(n name, file fspath.Rel) bool {
	return usesName(p.headTokens, n.text, file == n.file) || usesName(p.bodyTokens, n.text, file == n.file) || quotes(p.headTokens, n.text)
}

// importsName reports whether a part imports the name from what may be its module, or imports a module of that name.
func (p *part) importsName(n name, file fspath.Rel) bool {
	if n.file == "" {
		return slices.Contains(p.imported.Module, n.text) || slices.Contains(p.imported.Names, n.text)
	}
	return slices.Contains(p.imported.Names, n.text) && p.mayImport(file, n.file)
}

// onlyBinds reports whether a statement's one mention of a name is as its target, as with a class attribute of the same name.
func (p *part) onlyBinds(text string) bool {
	return p.kind == statementPart && p.headTokens[0].Is(text) && p.isPlain && !usesName(p.headTokens[1:], text, true)
}

// usesName reports whether the tokens have the name as what may be a module's attribute or, if bare is set, at all.
func usesName(tokens []syntax.Token, text string, bare bool) bool {
	for i, t := range tokens {
		if t.Kind == syntax.Name && t.Identifier() == text && (bare || i > 1 && tokens[i-1].Is(".") && !tokens[i-2].Is("self")) {
			return true
		}
	}
	return false
}

func hasImport(tokens []syntax.Token) bool {
	return slices.ContainsFunc(tokens, func(t syntax.Token) bool { return t.Is("import") })
}

// quotes reports whether a string has the name as a word, as in mock.patch("shop.RATE").
func quotes(tokens []syntax.Token, text string) bool {
	return slices.ContainsFunc(tokens, func(t syntax.Token) bool {
		isText := t.Kind == syntax.String || t.Kind == syntax.FStringMiddle
		return isText && strings.Contains(t.Text, text) && slices.Contains(word.FindAllString(t.Text, -1), text)
	})
}

// reflection holds the ways to get at a name that is not spelled out.
var reflection = []string{"getattr", "hasattr", "vars", "dir", "globals", "getmembers", "__dict__", "attrgetter", "eval", "exec"}

// reflects reports whether the tokens have one of those ways, and one of the aliases of a module.
func reflects(tokens []syntax.Token, aliases []string) bool {
	hasAny := func(names []string) bool {
		return slices.ContainsFunc(tokens, func(t syntax.Token) bool { return t.Kind == syntax.Name && slices.Contains(names, t.Text) })
	}
	return len(aliases) > 0 && hasAny(aliases) && hasAny(reflection)
}

// module returns a file as it was recorded. One that cannot be read has no parts, and chooses all tests.
func (s *selector) module(file fspath.Rel) *module {
	if s.modules[file] == nil {
		var err error
		if s.modules[file], err = s.before.module(file); err != nil {
			s.all("%s could not be read as it was recorded", file)
		}
	}
	return s.modules[file]
}

// loadedWith returns the loaded modules whose text has the given one.
func (s *selector) loadedWith(text string) []*module {
	return s.loadedWhere(func(_ fspath.Rel, source string) bool { return strings.Contains(source, text) })
}

func (s *selector) loadedWhere(test func(file fspath.Rel, source string) bool) (found []*module) {
	for _, file := range slices.Sorted(maps.Keys(s.loaded)) {
		source, known := s.sources[file]
		if !known {
			var err error
			if source, err = s.before.source(file); err != nil {
				s.all("%s could not be read as it was recorded", file)
			}
			s.sources[file] = source
		}
		if test(file, source) {
			found = append(found, s.module(file))
		}
	}
	return found
}
