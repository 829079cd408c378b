// Package config reads a project's pyright configuration as the pyright command line would, run in the
// workspace's root, and generates the configuration that makes the mirror behave the same. It does no I/O of its own.
package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/vfs"
)

// Tree is the file system as it is on disk, or as a patch would leave it.
type Tree interface {
	// Root is the workspace's root.
	Root() fspath.Abs
	// Read returns the file at a real path, or fs.ErrNotExist.
	Read(path fspath.Abs) ([]byte, error)
}

// Config is a project's pyright configuration. Every path in it is real and absolute. It is safe for concurrent use.
type Config struct {
	// ProjectRoot is the workspace's root or one of its ancestors.
	ProjectRoot fspath.Abs
	// Sources are the files that were read, a pyproject.toml without a pyright table included, and the dialect's data files.
	Sources []fspath.Abs
	// Outside are the extends targets that lie outside the workspace.
	Outside []fspath.Abs
	// Layers holds the settings of each file of the extends chain as they were written, the base first.
	Layers []Layer
	// Venv is the environment that venvPath and venv name together, or "".
	Venv fspath.Abs
	// Versions is the file of typeshedPath that says which modules each Python has, or "". It is among the Sources.
	Versions fspath.Abs
	// ImportRoots are the directories, existing or not, from which an absolute import may resolve to source.
	// An extraPaths entry with wildcards gives its fixed leading part; ImportRootsIn finds the rest.
	ImportRoots []string
	// Libraries are the search paths that pyright reads in place, so that it cannot see a patch to them.
	// They keep any wildcards.
	Libraries []string
	// Fingerprint is equal for two configurations only if pyright treats them alike.
	Fingerprint string
	// HasExclude says that the project has an "exclude" of its own.
	HasExclude bool
	// ReportsUnused is set when a rule may be on that looks for a name's uses across its file, such as reportUnusedImport.
	ReportsUnused bool
	// ReportsCycles is set when reportImportCycles may be on.
	ReportsCycles bool

	settings                                      *settings
	include, exclude, ignore, strict, importGlobs []spec
	// skipsEnvironments is part of the default excludes.
	skipsEnvironments bool
	named             []fspath.Abs
	// data holds the content of each of the dialect's data files that exists.
	data map[fspath.Abs][]byte
}

// Error is a configuration that the command line refuses. What pyright only warns of is not an Error:
// unknown keys, values of the wrong type and a circular extends are passed over here as they are there.
type Error struct {
	File fspath.Abs
	// Line counts from 1, and is 0 when it is unknown.
	Line   int
	Reason string

	cause error
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Reason)
	}
	return fmt.Sprintf("%s: %s", e.File, e.Reason)
}

// Unwrap returns the Tree's error when a file could not be read.
func (e *Error) Unwrap() error { return e.cause }

// IsConfig reports whether pyright looks for a file of this name. An extends target can have any name: see Sources.
func IsConfig(path fspath.Abs) bool { return path.Base() == jsonName || path.Base() == tomlName }

// Load reads the configuration that applies in the tree's root. A fault in it is an *Error.
func Load(tree Tree, dialect Dialect) (*Config, error) {
	c := &Config{data: map[fspath.Abs][]byte{}}
	if err := (&discovery{tree: tree, dialect: dialect, config: c}).run(); err != nil {
		return nil, err
	}
	s, err := merge(c.Layers, dialect)
	if err != nil {
		return nil, err
	}
	c.HasExclude = len(s.exclude) > 0
	c.skipsEnvironments = !c.HasExclude || !s.dialect.ReplacesExcludes
	s.addDefaults(c.ProjectRoot.OS())
	c.settings = s
	c.Venv = fspath.FromOS(s.venvDir())
	c.ReportsUnused = s.reportsUnused()
	c.ReportsCycles = s.reportsCycles()
	c.include = lists.Map(s.include, newSpec)
	c.exclude = lists.Map(s.exclude, newSpec)
	c.ignore = lists.Map(s.ignore, newSpec)
	c.strict = lists.Map(s.strict, newSpec)
	for _, pattern := range s.include {
		if !strings.ContainsAny(pattern, wildcards) {
			c.named = append(c.named, fspath.FromOS(pattern))
		}
	}
	c.sortSearchPaths(tree)
	if err := c.readDataFiles(tree); err != nil {
		return nil, err
	}

	var versions []byte
	if s.typeshedPath != "" {
		c.Versions = fspath.FromOS(s.typeshedPath).Join("stdlib/VERSIONS")
		c.Sources = append(c.Sources, c.Versions)
		versions, _ = tree.Read(c.Versions) // pyright does without it
	}

	files, err := c.MirrorFiles(AnyMirror)
	if err != nil {
		return nil, err
	}
	c.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.Venv, files, versions)))
	return c, nil
}

// AnyMirror places a path in a mirror that does not exist. What is derived through it is the same for every real mirror.
func AnyMirror(path fspath.Abs) fspath.Abs { return "/mirror" + path }

func (c *Config) readDataFiles(tree Tree) error {
	for _, key := range slices.Sorted(maps.Keys(c.settings.dataFiles)) {
		path := fspath.FromOS(c.settings.dataFiles[key])
		c.Sources = append(c.Sources, path)
		content, err := tree.Read(path)
		if err == nil {
			c.data[path] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return unreadable(path, err)
		}
	}
	return nil
}

// HasDataFile reports whether any of the dialect's data files exists.
func (c *Config) HasDataFile() bool { return len(c.data) > 0 }

// Named returns the paths that "include" names without a wildcard. Pyright checks such a file whatever its extension.
func (c *Config) Named() []fspath.Abs { return c.named }

// IsLibrary reports whether one of Libraries names the directory.
func (c *Config) IsLibrary(dir fspath.Abs) bool {
	return slices.ContainsFunc(c.Libraries, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, dir.OS())
		return matches || pattern == dir.OS()
	})
}

// IsLocalRoot reports whether pyright surely counts the modules under a directory as the project's own,
// even if the interpreter searches it too.
func (c *Config) IsLocalRoot(dir fspath.Abs, tree vfs.Tree) bool {
	extraPaths := c.settings.defaults.extraPaths
	if src := c.ProjectRoot.Child("src"); extraPaths == nil && !tree.Has(src.Child("__init__.py")) {
		extraPaths = []string{src.OS()}
	}
	return dir == c.ProjectRoot || slices.Contains(extraPaths, dir.OS())
}

// ImportRootsIn returns ImportRoots, and then the tree's directories that a wildcard in extraPaths selects.
func (c *Config) ImportRootsIn(tree vfs.Tree) []string {
	roots := slices.Clone(c.ImportRoots)
	if len(c.importGlobs) == 0 {
		return roots
	}
	for dir := range tree.Dirs() {
		if slices.ContainsFunc(c.importGlobs, func(s spec) bool { return s.names(dir.OS()) }) {
			roots = appendNew(roots, dir.OS())
		}
	}
	return roots
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
