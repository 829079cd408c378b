package impact

import (
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
)

// name is a top-level name of a module. Without a file it is that of a module, or an attribute of anything.
type name struct {
	file fspath.Rel
	text string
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
		return isNear || file == n.file || strings.Contains(source, n.text) && !s.isTestModule(n.file)
	})
}

func (s *selector) spreadIn(m *module, n name) {
	var access moduleAccess
	for _, p := range m.parts {
		switch {
		case n.file == "" || !p.mayImport(m.file, n.file):
		case p.names[0] == "*":
			s.spreadByStar(m, n)
		default:
			access.add(p, n.file)
		}
	}
	isOwn := m.file == n.file
	if isOwn {
		access.aliases = append(access.aliases, "globals", "__name__", "eval", "exec")
	}
	for _, p := range m.parts {
		headUses := usesName(p.headTokens, n.text, isOwn) && !p.onlyBinds(n.text)
		if headUses || p.importsName(n, m.file) || access.readsAnyName(p.headTokens) {
			s.changeHead(m, p)
		}
		bodyUses := usesName(p.bodyTokens, n.text, isOwn || hasImport(p.bodyTokens))
		isQuoted := quotes(p.bodyTokens, n.text) || p.kind == functionPart && quotes(p.headTokens, n.text)
		if bodyUses || isQuoted || access.readsAnyName(p.bodyTokens) || importsAndReads(p.bodyTokens, n.file) {
			s.changeBody(m, p)
		}
		if p.class == nil && usesName(p.signature, n.text, isOwn) {
			s.changeAnnotations(name{m.file, p.names[0]})
		}
	}
	if s.withTests[m.file] && strings.Contains(m.source, ">>>") && hasWord(m.source, n.text) {
		s.Files[m.file] = true
	}
}

// spreadByStar takes in a module that gets a changed name through `import *`.
func (s *selector) spreadByStar(m *module, n name) {
	if s.isTestModule(m.file) {
		s.Files[m.file] = true
	} else if s.handed[m.file] {
		s.all("%s is loaded by name, so a library may read %s there", m.file, n.text)
	}
	s.changeName(name{m.file, n.text})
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
		if hasWord(s.sources[file], n.text) {
			s.changeReaders(file)
		}
	}
}
