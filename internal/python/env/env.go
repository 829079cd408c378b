// Package env finds a project's Python environment and describes it to pyright, without running any of it.
package env

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
)

// Env is a Python environment as pyright would learn of it from its interpreter. It is shared: do not change it.
type Env struct {
	// Path is the environment's directory, or "" when the machine has no Python.
	Path string
	// Version is such as "3.12.4", or "" when unknown.
	Version string
	// Isolated is true for a project's environment, false for the python3 on PATH.
	Isolated bool
	// SearchPaths are the directories of sys.path, in order, with symlinks resolved.
	SearchPaths []string
	// Sources are the SearchPaths that are source trees and not installed packages: editable installs.
	Sources []string
	// Dependants lists, for a top-level module, the installed modules whose packages require it, directly or not.
	Dependants map[string][]string
	// Fingerprint changes when packages are installed, removed or upgraded, or a top-level file of site-packages changes.
	Fingerprint string

	// packages lists the directories of the installed packages, by top-level name.
	packages map[string][]fspath.Abs
}

// Query says whose environment to find.
type Query struct {
	// Root is the workspace's real root.
	Root string
	// Configured is the absolute venvPath/venv of pyright's configuration, or "".
	Configured string
	// Environ is the caller's environment, as KEY=value.
	Environ []string
	Tools   *toolchain.Set
}

// Finder finds environments, and remembers the latest ones until their files change. It is safe for concurrent use.
type Finder struct {
	environments cache[choice, *Env]
	interpreters cache[fspath.Abs, interpreter]
}

// choice is everything in a Query on which an Env depends.
type choice struct {
	// Either dir is a project's environment, or python is the interpreter on PATH.
	dir, python fspath.Abs
	// configured says that pyright's configuration names dir.
	configured bool
	// userBase is where `pip install --user` installs, or "".
	userBase fspath.Abs
	// holdsRoot is set when the environment was made in the workspace's root or above it.
	holdsRoot bool
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder() *Finder { return &Finder{} }

// Find returns the first of these environments that exists:
//   - the configured one;
//   - .venv or venv, in the root or above it up to the repository's top;
//   - the caller's VIRTUAL_ENV, then CONDA_PREFIX;
//   - that of the toolchain's python3.
func (f *Finder) Find(ctx context.Context, q Query) (*Env, error) {
	c := choose(q)
	if c.dir == "" {
		var missing *toolchain.MissingError
		python, err := q.Tools.Python(ctx)
		if err != nil && !errors.As(err, &missing) {
			return nil, fmt.Errorf("looking for python3: %w", err)
		}
		c.python = fspath.FromOS(python)
	}
	return f.environments.get(c, func(seen *observer) (*Env, error) {
		var l layout
		switch {
		case c.dir != "":
			l = readLayout(seen, c.dir, c.userBase)
		case c.python != "":
			seen.stamp(c.python)
			python, err := f.interpreters.get(c.python, func(seen *observer) (interpreter, error) {
				return probe(ctx, seen, q.Tools, c.python)
			})
			if err != nil {
				return nil, fmt.Errorf("asking %s for its search paths: %w", c.python, err)
			}
			l = python.layout(seen, c.userBase)
		}
		return describe(seen, l, c), nil
	})
}

// choose picks the project's environment, if it has one.
func choose(q Query) choice {
	c := choice{userBase: userBase(q.Environ)}
	root := fspath.FromOS(q.Root)
	candidates := []fspath.Abs{absolute(q.Configured)}
	// Outside a repository, nothing shows that a directory above the root belongs to the project.
	top, inRepository := project.RepositoryTop(root)
	for dir := range root.Ancestors() {
		candidates = append(candidates, dir.Child(".venv"), dir.Child("venv"))
		if dir == top || !inRepository {
			break
		}
	}
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		candidates = append(candidates, absolute(config.Lookup(q.Environ, variable)))
	}
	for i, dir := range candidates {
		if isEnvironment(dir) {
			c.dir = dir
			c.configured = i == 0
			c.holdsRoot = osutil.RealPath(dir).Contains(root)
			break
		}
	}
	return c
}

func userBase(environ []string) fspath.Abs {
	if config.Lookup(environ, "PYTHONNOUSERSITE") != "" {
		return ""
	}
	base := absolute(config.Lookup(environ, "PYTHONUSERBASE"))
	if home := absolute(config.Home(environ)); base == "" && home != "" {
		return home.Child(".local")
	}
	return base
}

// absolute converts a path that a setting gives. It returns "" for one that is not absolute.
func absolute(written string) fspath.Abs {
	if !filepath.IsAbs(written) {
		return ""
	}
	return fspath.FromOS(written)
}
