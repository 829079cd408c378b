// Package env finds a project's Python environment and describes it to the checkers, without running any of it.
package env

import (
	"context"
	"errors"
	"fmt"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/toolchain"
)

// Env is a Python environment as pyright would learn of it from its interpreter. It is shared: do not change it.
type Env struct {
	// Path is the environment's directory, or "" when the machine has no Python.
	Path string
	// Reason says why this one was chosen. It completes the sentence "It was chosen because".
	Reason string
	// Bin is the directory of its programs, and Python is its interpreter. Each is "" if there is none.
	// The workspace may own them, so a validation runs them only through package owned.
	Bin, Python fspath.Abs
	// Version is such as "3.12.4", or "" when unknown.
	Version string
	// Isolated is true for an environment that was found from files, and false for that of the toolchain's python3.
	Isolated bool
	// SearchPaths are the directories and archives of sys.path, in order, with symlinks resolved.
	SearchPaths []string
	// Sources are the SearchPaths that are source trees and not installed packages: editable installs, and PYTHONPATH.
	Sources []string
	// PythonPath holds the SearchPaths that the variable PYTHONPATH names.
	PythonPath []fspath.Abs
	// Links are the installed packages that are symlinks into the workspace.
	Links []Link
	// Own holds the top-level names of the packages that were installed from the workspace, editable or not.
	Own []string
	// Dependants lists, for a top-level module, the installed modules whose packages require it, directly or not.
	Dependants map[string][]string
	// Fingerprint changes when packages are installed, removed or upgraded, or a top-level file of site-packages changes.
	Fingerprint string

	// packages lists the directories of the installed packages, by top-level name.
	packages map[string][]fspath.Abs
	sites    []fspath.Abs
	// versions holds those of the installed distributions, by canonical name.
	versions map[string]string
	// standard holds the real directories of the standard library.
	standard []fspath.Abs
	// hasProject says that some of the workspace is installed in it. isBare says that nothing is, apart from installers.
	hasProject, isBare bool
	// containers are the directories whose moving takes packages away.
	containers []fspath.Abs
}

// Stamps returns the present stamps of the directories that hold the packages.
// They change when one is moved away and back, which leaves the Fingerprint as it was.
func (e *Env) Stamps() []osutil.Stamp {
	return lists.Map(e.containers, func(dir fspath.Abs) osutil.Stamp {
		stamp, _ := osutil.Lstat(dir)
		return stamp
	})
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
	// Either the candidate is an environment, or python is the interpreter on PATH.
	candidate
	python fspath.Abs
	// configured says that pyright's configuration names the candidate.
	configured bool
	root       fspath.Abs
	// userBase is where `pip install --user` installs, or "".
	userBase fspath.Abs
	// pythonPath holds the absolute entries of PYTHONPATH, with a NUL between them.
	pythonPath string
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder() *Finder { return &Finder{} }

// Find returns the project's environment. docs/configuration.md gives the order in which it is sought.
func (f *Finder) Find(ctx context.Context, q Query) (*Env, error) {
	s := newSearch(fspath.FromOS(q.Root), q.Environ)
	c := choice{root: s.root, userBase: s.userBase(), pythonPath: s.pythonPath()}
	read := func(found candidate) *Env {
		c.candidate = found
		env, _ := f.environments.get(c, func(seen *observer) (*Env, error) { // reading files cannot fail
			return describe(seen, readLayout(seen, c.dir, c.userBase), c), nil
		})
		return env
	}
	if dir := absolute(q.Configured); isEnvironment(dir) {
		c.configured = true
		return read(candidate{dir, "venvPath and venv name it"}), nil
	}
	if env := choose(s, read); env != nil {
		return env, nil
	}

	python, err := q.Tools.Python(ctx)
	if _, missing := errors.AsType[*toolchain.MissingError](err); err != nil && !missing {
		return nil, fmt.Errorf("looking for python3: %w", err)
	}
	c.candidate = candidate{reason: "it is that of the python3 on PATH, and no other was found"}
	c.python = fspath.FromOS(python)
	return f.environments.get(c, func(seen *observer) (*Env, error) {
		if c.python == "" {
			return describe(seen, layout{}, c), nil
		}
		seen.stamp(c.python)
		python, err := f.interpreters.get(c.python, func(seen *observer) (interpreter, error) {
			return probe(ctx, seen, q.Tools, c.python)
		})
		if err != nil {
			return nil, fmt.Errorf("asking %s for its search paths: %w", c.python, err)
		}
		return describe(seen, python.layout(seen, c.userBase), c), nil
	})
}
