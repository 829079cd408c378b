package references

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/vfs"
)

const packageFile = "__init__.py"

// module is where a module's names come from.
type module struct {
	// file is "" for a namespace package.
	file fspath.Abs
	// dirs hold its submodules.
	dirs []fspath.Abs
	// isLibrary says that it lies outside the workspace's scan, where no patch reaches.
	isLibrary bool
}

// topLevel finds the module that an absolute import in a file starts with.
func (s *side) topLevel(from fspath.Abs, name string) object {
	library := s.moduleIn(s.libraries, name, true)
	if imports.IsStandard(name) {
		return library.orUnknown()
	}
	inRoots := s.moduleIn(s.roots(), name, false)
	// A copy of the project's own package may be installed, and then stands for the source.
	if library.state != absent && !slices.Contains(s.environment.Own, name) && !inRoots.isRegular() {
		if library.isRegular() || inRoots.state == absent {
			return library
		}
	}
	near := s.moduleIn(slices.Concat(s.rootsNear(from), s.roots()), name, false)
	if near.isRegular() {
		return near
	}
	switch far := s.packages()[name]; {
	case len(far) == 1:
		return s.moduleIn(far, name, false)
	case len(far) > 1, near.state == absent && s.isDeclaredAnew(from, name):
		return object{state: unknown}
	}
	return near
}

// moduleIn finds a module as Python does on a search path: the first regular one, or else a namespace of all the directories.
func (s *side) moduleIn(dirs []fspath.Abs, name string, isLibrary bool) object {
	has := s.snapshot.Tree().Has
	if isLibrary {
		has = osutil.IsRegular
	}
	namespace := &module{isLibrary: isLibrary}
	for _, parent := range dirs {
		switch dir := parent.Child(name); {
		case has(dir.Child(packageFile)):
			return object{state: found, module: &module{dir.Child(packageFile), []fspath.Abs{dir}, isLibrary}}
		case has(parent.Child(name + ".py")):
			return object{state: found, module: &module{file: parent.Child(name + ".py"), isLibrary: isLibrary}}
		case s.isCompiled(parent, name):
			return object{state: found}
		case isLibrary && osutil.IsDir(dir), s.holdsFiles(dir):
			namespace.dirs = append(namespace.dirs, dir)
		}
	}
	if len(namespace.dirs) == 0 {
		return object{state: absent}
	}
	return object{state: found, module: namespace}
}

// isCompiled reports whether a directory has a native module of that name, or what one is built from or described by.
func (s *side) isCompiled(dir fspath.Abs, name string) bool {
	return slices.ContainsFunc(s.list(dir), func(entry vfs.Entry) bool {
		return strings.HasPrefix(entry.Path.Base(), name+".") && slices.Contains([]string{".so", ".pyd", ".pyx", ".pyi"}, entry.Path.Ext())
	})
}

// holdsFiles reports whether a directory of the workspace is more than the caches that a deleted package leaves behind.
func (s *side) holdsFiles(dir fspath.Abs) bool {
	return s.snapshot.Tree().HasDir(dir) && slices.ContainsFunc(s.list(dir), func(entry vfs.Entry) bool {
		return !entry.IsDir || s.holdsFiles(entry.Path)
	})
}

func (s *side) list(dir fspath.Abs) []vfs.Entry {
	entries, isKnown := s.listings[dir]
	if !isKnown {
		entries = s.snapshot.List(dir)
		s.listings[dir] = entries
	}
	return entries
}

func (s *side) isPackage(dir fspath.Abs) bool { return s.snapshot.Tree().Has(dir.Child(packageFile)) }

// rootsNear returns the directories from which a script or a test can import, the nearest first.
func (s *side) rootsNear(file fspath.Abs) (dirs []fspath.Abs) {
	for dir := range file.Dir().Ancestors() {
		if s.snapshot.Root().Contains(dir) && !s.isPackage(dir) {
			dirs = append(dirs, dir, dir.Child("src"))
		}
	}
	return dirs
}

var (
	// searchPathSetting matches the settings of pytest, mypy, pyright and setuptools that list import roots, in any of their formats.
	searchPathSetting = regexp.MustCompile(`\b(?:pythonpath|mypy_path|extraPaths|where)"?\s*[=:]\s*(\[[^\]]*\]|.*)`)
	relativePath      = regexp.MustCompile(`[\w./-]+`)
)

// findRoots returns the directories of the workspace from which every file can import.
func (s *side) findRoots() []fspath.Abs {
	root := s.snapshot.Root()
	dirs := []fspath.Abs{root, root.Child("src")}
	for _, dir := range s.environment.Sources {
		dirs = append(dirs, fspath.FromOS(dir))
	}
	for _, name := range []string{"pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg", "mypy.ini", "pyrightconfig.json"} {
		file, _ := s.snapshot.File(root.Child(name)) // most are not there
		for _, setting := range searchPathSetting.FindAllStringSubmatch(sourceOf(file), -1) {
			for _, written := range relativePath.FindAllString(setting[1], -1) {
				dirs = append(dirs, root.Resolve(written))
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir fspath.Abs) bool { return !s.snapshot.Tree().HasDir(dir) })
}

// findPackages returns, for each top-level package anywhere in the workspace, the directories that hold one of its name.
// Some setting or installation that is not known here may put such a directory on the search path.
func (s *side) findPackages() map[string][]fspath.Abs {
	parents := map[string][]fspath.Abs{}
	for path := range s.snapshot.Tree().Files() {
		if dir := path.Dir(); path.Base() == packageFile && !s.liesInPackage(dir) {
			parents[dir.Base()] = append(parents[dir.Base()], dir.Dir())
		}
	}
	return parents
}

func (s *side) liesInPackage(dir fspath.Abs) bool {
	return slices.ContainsFunc(slices.Collect(dir.Dir().Ancestors()), s.isPackage)
}

// packageAbove returns the package that a relative import with so many dots starts from.
func (s *side) packageAbove(file fspath.Abs, level int) object {
	dir := file
	for range level {
		dir = dir.Dir()
	}
	m := &module{dirs: []fspath.Abs{dir}, isLibrary: !s.snapshot.Tree().HasDir(dir)}
	if _, err := s.snapshot.File(dir.Child(packageFile)); err == nil {
		m.file = dir.Child(packageFile)
	}
	return object{state: found, module: m}
}

// moduleOf returns the module that a file is.
func (s *side) moduleOf(file fspath.Abs) *module {
	m := &module{file: file, isLibrary: !s.snapshot.Tree().Has(file)}
	if file.Base() == packageFile {
		m.dirs = []fspath.Abs{file.Dir()}
	}
	return m
}

func (s *side) outlineOf(path fspath.Abs) *outline {
	file, _ := s.snapshot.File(path) // a module that cannot be read offers nothing
	return s.outlines.of(file)
}

func moduleName(file fspath.Abs) string { return imports.ModuleName(string(file)) }
