package impact

import (
	"fmt"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/syntax"
	"shadowlens/internal/python/testrun/record"
)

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

// entries returns the indexes of the sites at which a part was entered, from the top down.
func (s *selector) entries(m *module, p *part) []int32 {
	line := func(i int32) int { return s.record.Sites[i].Line }
	inside := slices.DeleteFunc(slices.Clone(s.sitesOf(record.Function, string(m.file))), func(i int32) bool {
		return line(i) < p.first || line(i) > p.last
	})
	slices.SortFunc(inside, func(a, b int32) int { return line(a) - line(b) })
	return inside
}

// changeCallers takes in a function whose callers may get its result without entering it.
func (s *selector) changeCallers(function *part) {
	for _, m := range s.loadedWith(function.names[0]) {
		for _, p := range m.parts {
			if p.kind == functionPart && usesName(p.bodyTokens, function.names[0], true) {
				s.changeBody(m, p)
			}
		}
	}
}

// changeCaches takes in the caches that a test module fills as it is imported. No test's second run can reveal those.
func (s *selector) changeCaches(file fspath.Rel) {
	if s.changedCaches[file] {
		return
	}
	s.changedCaches[file] = true
	for _, i := range s.record.Shared[file] {
		if site := s.record.Sites[i]; site.Kind == record.Function {
			if p := s.module(fspath.Rel(site.Name)).partAt(site.Line); p != nil && p.keepsResult && p.class == nil {
				s.changeCallers(p)
			}
		}
	}
}

// changeAnnotations takes in a function whose annotations mean something else. That matters where it is passed on:
//
//	def paging(size: Size): ...
//	def search(page=Depends(paging)): ...
func (s *selector) changeAnnotations(function name) {
	for _, m := range s.loadedWith(function.text) {
		isImported := slices.ContainsFunc(m.parts, func(p *part) bool { return slices.Contains(p.imported.Names, function.text) })
		isPassed := func(tokens []syntax.Token) bool {
			return usesName(tokens, function.text, isImported || m.file == function.file) && passesOn(tokens, function.text)
		}
		for _, p := range m.parts {
			if isPassed(p.headTokens) || isPassed(p.signature) {
				s.changeHead(m, p)
			}
			if isPassed(p.bodyTokens) {
				s.changeBody(m, p)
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
