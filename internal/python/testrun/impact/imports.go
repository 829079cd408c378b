package impact

import (
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/syntax"
)

// changeImport takes in an import that one version of a module has, in the tree, and the other version lacks.
// Beyond the name that it binds, an import has the effects of the module that it loads.
func (s *selector) changeImport(p *part, has, lacks *module, tree Tree) {
	if p.kind != importPart {
		return
	}
	s.CollectAll = s.CollectAll || !s.isTestModule(has.file)
	targets := s.targets(tree, has.file, p)
	for _, target := range targets {
		inBoth := slices.ContainsFunc(lacks.parts, func(other *part) bool { return other.mayImport(lacks.file, target) })
		if !inBoth && !s.staysLoaded(target) {
			s.changeEffects(tree, has.file, target, map[fspath.Rel]bool{})
		}
	}
	// An import that nothing uses, or that is only tried, may be there for its effects.
	isUsed := slices.ContainsFunc(has.parts, func(other *part) bool { return other.mentions(p.names[0]) })
	isTried := slices.ContainsFunc(p.headTokens, func(t syntax.Token) bool { return t.Is("try") })
	isLibrary := len(targets) == 0 && p.imported.Level == 0 && !imports.IsStandard(p.imported.Module[0])
	isFuture := slices.Equal(p.imported.Module, []string{"__future__"})
	if p.names[0] == "*" || isFuture || isLibrary && (!isUsed || isTried) {
		s.changeModule(has.file, at(has, p)+" is an import whose effects cannot be followed")
	}
}

// targets returns the project's files that an import may load.
func (s *selector) targets(tree Tree, importer fspath.Rel, p *part) []fspath.Rel {
	if p.kind != importPart {
		return nil
	}
	isOther := func(file fspath.Rel) bool { return !isPython(file) || file == importer || !p.mayImport(importer, file) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tree.Files)), isOther)
}

// staysLoaded reports whether a module is loaded in both states, since an unchanged one imports it unconditionally.
func (s *selector) staysLoaded(file fspath.Rel) bool {
	return s.loaded[file] && slices.ContainsFunc(s.loadedWith(moduleName(file)), func(m *module) bool {
		return m.file != file && s.before.Files[m.file] == s.after.Files[m.file] && !s.isTestModule(m.file) &&
			slices.ContainsFunc(m.parts, func(p *part) bool { return p.mayImport(m.file, file) && p.isUnconditional() })
	})
}

// isUnconditional is for an import, whose only tokens are those of the clauses around it.
func (p *part) isUnconditional() bool { return len(p.headTokens) == 0 }

// changeEffects takes in a module that an importer starts or stops loading, and what that loads in turn.
func (s *selector) changeEffects(tree Tree, importer, file fspath.Rel, seen map[fspath.Rel]bool) {
	if seen[file] || s.WhyAll != "" {
		return
	}
	seen[file] = true
	m, err := tree.module(file)
	if err != nil || slices.ContainsFunc(m.parts, func(p *part) bool { return !s.isPlain(p) }) {
		s.changeModule(importer, string(file)+" starts or stops being imported, which may have effects")
		return
	}
	for _, p := range m.parts {
		for _, target := range s.targets(tree, file, p) {
			if !s.staysLoaded(target) {
				s.changeEffects(tree, importer, target, seen)
			}
		}
	}
}
