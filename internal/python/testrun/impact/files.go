package impact

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/testrun/record"
)

// Python code reads files of these kinds with open, which the recorder sees, or not at all.
// A file of any other kind may be read unseen: by the runner as it starts, or by a C library.
var (
	passiveTypes = strings.Fields(`.md .rst .pyi .ipynb .css .scss .js .jsx .mjs .ts .tsx .vue .svelte .go .lua`)
	passiveFiles = strings.Fields(`LICENSE LICENSE.txt AUTHORS CHANGELOG CODEOWNERS .gitignore .editorconfig .pre-commit-config.yaml`)
)

func isPassive(file fspath.Rel) bool {
	return slices.Contains(passiveTypes, file.Ext()) ||
		slices.Contains(passiveFiles, file.Base()) ||
		strings.HasPrefix(string(file), ".github/")
}

var runnerSettings = strings.Fields(`pyproject.toml pytest.ini .pytest.ini pytest.toml .pytest.toml setup.cfg tox.ini`)

// changeData takes in a changed file that is not Python.
func (s *selector) changeData(file fspath.Rel) {
	wasRead := s.changeReaders(file)
	if s.withTests[file] || isPassive(file) && !s.before.Has(file) { // It may hold doctests.
		s.Files[file] = true
	}
	switch {
	case slices.Contains(runnerSettings, file.Base()):
		s.all("%s may hold the runner's settings", file)
	case s.before.Has(file) != s.after.Has(file) && !isPassive(file):
		s.all("%s comes or goes, and the recorder cannot see who asks whether a file exists", file)
	case !wasRead && !isPassive(file):
		s.all("no test was seen to read %s, which a C library may do unseen", file)
	}
}

// changeReaders reports whether anything has read the file.
func (s *selector) changeReaders(file fspath.Rel) bool {
	s.watch(file)
	return s.changeSite(record.File, string(file))
}

func (s *selector) watch(path fspath.Rel, lines ...[2]int) {
	s.Watched[path] = append(append([][2]int{}, s.Watched[path]...), lines...)
}

// changeListings takes in a file that comes or goes, perhaps with the directories that hold it.
func (s *selector) changeListings(file fspath.Rel) {
	for dir := file.Dir(); ; dir = dir.Dir() {
		s.watch(dir)
		s.changeSite(record.Directory, string(dir))
		if dir == "." || holdsAny(s.before, dir) && holdsAny(s.after, dir) {
			return
		}
	}
}

func holdsAny(tree Tree, dir fspath.Rel) bool {
	for file := range tree.Files {
		if dir == "." || strings.HasPrefix(string(file), string(dir)+"/") {
			return true
		}
	}
	return false
}

// changeSource takes in a changed Python file.
func (s *selector) changeSource(file fspath.Rel) {
	s.changeReaders(file)
	isNew := !s.before.Has(file)
	if s.withTests[file] || isNew || strings.Contains(moduleName(file), "test") {
		s.Files[file] = true
	}
	before, beforeErr := s.before.module(file)
	after, afterErr := s.after.module(file)
	s.planImport(before, after)
	if beforeErr != nil || afterErr != nil {
		if s.loaded[file] || s.withTests[file] || isNew {
			s.all("%s could not be compared with its recorded version", file)
		}
		return
	}
	e := newEdit(before, after)
	s.modules[file] = before
	s.edits[file] = e
	if isNew || !s.after.Has(file) {
		s.changePresence(file)
	}
	if len(e.added) > 0 { // It may have gained its first test, as under --doctest-modules.
		s.Files[file] = true
	}
	if !s.loaded[file] {
		if isNew && !s.isTestModule(file) && isPackaged(s.after, file) { // A framework may discover it, as Django does admin.py.
			s.changeEffects(s.after, file, file, map[fspath.Rel]bool{})
		}
		return
	}
	for _, p := range e.rewritten() {
		s.changeBody(before, p)
		// A compiler such as numba may run a decorated function in Python's place, and a cache may answer for it.
		if !p.isPlain && len(s.entries(before, p)) == 0 || p.keepsResult && p.class == nil {
			s.changeCallers(p)
		}
	}
	for _, p := range e.removed {
		s.changeHead(before, p)
		s.changeImport(p, before, after, s.before)
	}
	for _, p := range e.added {
		s.watch(file, [2]int{p.first, p.last})
		s.changeHead(after, p)
		s.changeImport(p, after, before, s.after)
	}
	if !s.isTestModule(file) && losesName(e) {
		s.CollectAll = true
	}
}

func losesName(e *edit) bool {
	bound := map[string]bool{}
	for _, p := range e.after.parts {
		for _, name := range p.names {
			bound[name] = bound[name] || p.class == nil
		}
	}
	return slices.ContainsFunc(e.removed, func(p *part) bool {
		return p.class == nil && slices.ContainsFunc(p.names, func(name string) bool { return !bound[name] })
	})
}

func isPackaged(tree Tree, file fspath.Rel) bool {
	return file.Dir() != "." && tree.Has(file.Dir()+"/__init__.py")
}

// planImport has a changed module imported, unless that would run a script.
func (s *selector) planImport(before, after *module) {
	file := after.file
	isScript := func(m *module) bool {
		return slices.ContainsFunc(m.parts, func(p *part) bool { return p.kind == statementPart && p.class == nil && !p.isPlain })
	}
	switch {
	case !s.after.Has(file) || s.isTestModule(file):
	case file.Base() == "__main__.py" || file.Base() == "conftest.py" || file.Base() == "manage.py":
		s.Compiles = append(s.Compiles, file)
	case s.loaded[file] || isPackaged(s.after, file) || !isScript(after) || s.before.Has(file) && !isScript(before):
		s.Imports = append(s.Imports, file)
	default:
		s.Compiles = append(s.Compiles, file)
	}
}

// changePresence takes in a module that comes or goes.
func (s *selector) changePresence(file fspath.Rel) {
	switch base := file.Base(); {
	case base == "conftest.py" || base == "sitecustomize.py" || base == "usercustomize.py":
		s.all("%s comes or goes, and is loaded without being asked for", file)
	case base == "__init__.py" && holdsAny(s.before, file.Dir()) && holdsAny(s.after, file.Dir()):
		s.all("%s comes or goes, which renames the modules beside it", file)
	case imports.IsStandard(moduleName(file)) && !isPackaged(s.after, file) && !isPackaged(s.before, file):
		s.all("%s is named like a module of the standard library", file)
	default:
		s.changeName(name{text: moduleName(file)})
	}
}
