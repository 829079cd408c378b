// Package config reads a project's pyright configuration as the pyright command line would, run in the
// workspace's root, and generates the configuration that makes the mirror behave the same. It does no I/O of its own.
package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Tree is the file system as it is on disk, or as a patch would leave it.
type Tree interface {
	// Root is the workspace's root, absolute and clean.
	Root() string
	// Read returns the file at an absolute real path, or fs.ErrNotExist.
	Read(path string) ([]byte, error)
}

// Config is a project's pyright configuration. Every path in it is real and absolute. It is safe for concurrent use.
type Config struct {
	// ProjectRoot is the workspace's root or one of its ancestors.
	ProjectRoot string
	// Files holds what to write in the mirror: a pyrightconfig.json in ProjectRoot, with any extends chain folded in.
	Files map[string][]byte
	// Sources are the configuration files that were read, a pyproject.toml without a pyright table included.
	Sources []string
	// Outside are the extends targets that lie outside the workspace.
	Outside []string
	// Venv is the environment that venvPath and venv name together, or "".
	Venv string
	// ImportRoots are the directories, existing or not, from which an absolute import may resolve to source.
	// An extraPaths entry with wildcards gives its fixed leading part; ImportRootsFor finds the rest.
	ImportRoots []string
	// Libraries are the search paths that pyright reads in place, so that it cannot see a patch to them.
	// They keep any wildcards.
	Libraries []string
	// Fingerprint is equal for two configurations of one mirror only if pyright treats them alike.
	Fingerprint string
	// WholeFileRules is set when a rule that looks across a whole file, such as reportUnusedImport, may be on.
	WholeFileRules bool

	include, exclude, ignore, importGlobs []spec
	named                                 []string
}

// Error is a configuration that the command line refuses. What pyright only warns of is not an Error:
// unknown keys, values of the wrong type and a circular extends are passed over here as they are there.
type Error struct {
	File   string
	Line   int // from 1; 0 when unknown
	Reason string

	cause error
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Reason)
	}
	return e.File + ": " + e.Reason
}

// Unwrap returns the Tree's error when a file could not be read.
func (e *Error) Unwrap() error { return e.cause }

// IsConfig reports whether pyright looks for a file of this name. An extends target can have any name: see Sources.
func IsConfig(path string) bool {
	name := filepath.Base(path)
	return name == jsonName || name == tomlName
}

// Load reads the configuration that applies in the tree's root. mirrored gives the place of a real path in the mirror.
// A fault in the configuration is an *Error.
func Load(tree Tree, mirrored func(path string) string) (*Config, error) {
	found, err := discover(tree)
	if err != nil {
		return nil, err
	}
	s, err := merge(found.layers)
	if err != nil {
		return nil, err
	}
	s.addDefaults(found.projectRoot)

	c := &Config{
		ProjectRoot:    found.projectRoot,
		Sources:        found.sources,
		Outside:        found.outside,
		Venv:           s.venvDir(),
		WholeFileRules: s.wholeFileRules(),
		include:        newSpecs(s.include),
		exclude:        newSpecs(s.exclude),
		ignore:         newSpecs(s.ignore),
		named:          slices.DeleteFunc(slices.Clone(s.include), func(path string) bool { return strings.ContainsAny(path, wildcards) }),
	}
	g := generator{tree: tree, mirrored: mirrored, config: c}
	text, err := g.generate(s)
	if err != nil {
		return nil, fmt.Errorf("generate the pyright configuration for %s: %w", c.ProjectRoot, err)
	}
	c.Files = map[string][]byte{filepath.Join(c.ProjectRoot, jsonName): text}
	c.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", c.ProjectRoot, c.Venv, text)))
	return c, nil
}

// Named returns the paths that "include" names without a wildcard. Pyright checks such a file whatever its extension.
func (c *Config) Named() []string { return c.named }

// ImportRootsFor returns ImportRoots, then the directories above these files that a wildcard in extraPaths selects.
func (c *Config) ImportRootsFor(files []string) []string {
	roots := slices.Clone(c.ImportRoots)
	if len(c.importGlobs) == 0 {
		return roots
	}
	seen := map[string]bool{}
	for _, file := range files {
		for dir := filepath.Dir(file); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if slices.ContainsFunc(c.importGlobs, func(s spec) bool { return s.names(dir) }) {
				roots = appendNew(roots, dir)
			}
		}
	}
	return roots
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
