// Package env finds a project's Python environment and describes it to pyright, without running any of it.
package env

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"shadowlens/internal/config"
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

// Finder finds environments, and remembers each until its files change. It is safe for concurrent use.
type Finder struct {
	// mu guards the maps. It is never held while the disk is read or a process runs.
	mu           sync.Mutex
	environments map[choice]remembered[*Env]
	interpreters map[string]remembered[interpreter]
}

// remembered is a value that holds for as long as the files that it came from stay the same.
type remembered[T any] struct {
	value T
	seen  *observer
}

// choice is everything in a Query on which an Env depends.
type choice struct {
	// Either dir is a project's environment, or python is the interpreter on PATH.
	dir, python string
	configured  bool
	// userBase is where `pip install --user` installs, or "".
	userBase string
	// holdsRoot is set when the environment was made in the workspace's root or above it.
	holdsRoot bool
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder() *Finder {
	return &Finder{environments: map[choice]remembered[*Env]{}, interpreters: map[string]remembered[interpreter]{}}
}

// Find returns the first environment that exists of: the configured one; .venv or venv in the root, or above it up to the
// repository's top; the caller's VIRTUAL_ENV, then CONDA_PREFIX; that of the toolchain's python3.
func (f *Finder) Find(ctx context.Context, q Query) (*Env, error) {
	c := choose(q)
	if c.dir == "" {
		var missing *toolchain.MissingError
		python, err := q.Tools.Python(ctx)
		if err != nil && !errors.As(err, &missing) {
			return nil, fmt.Errorf("looking for python3: %w", err)
		}
		c.python = python
	}
	return recall(&f.mu, f.environments, c, func(seen *observer) (*Env, error) {
		var l layout
		switch {
		case c.dir != "":
			l = readLayout(seen, c.dir, c.userBase)
		case c.python != "":
			seen.stat(c.python)
			python, err := recall(&f.mu, f.interpreters, c.python, func(seen *observer) (interpreter, error) {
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

// recall returns the value for key, which it loads anew unless the files behind the remembered one are unchanged.
func recall[K comparable, T any](mu *sync.Mutex, cache map[K]remembered[T], key K, load func(*observer) (T, error)) (T, error) {
	mu.Lock()
	known, ok := cache[key]
	mu.Unlock()
	if ok && known.seen.unchanged() {
		return known.value, nil
	}
	seen := newObserver()
	value, err := load(seen)
	if err == nil {
		mu.Lock()
		cache[key] = remembered[T]{value, seen}
		mu.Unlock()
	}
	return value, err
}

// choose picks the project's environment, if it has one.
func choose(q Query) choice {
	c := choice{userBase: userBase(q)}
	candidates := []string{q.Configured}
	for _, dir := range upToRepository(q.Root) {
		candidates = append(candidates, filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"))
	}
	candidates = append(candidates, config.Lookup(q.Environ, "VIRTUAL_ENV"), config.Lookup(q.Environ, "CONDA_PREFIX"))
	for i, dir := range candidates {
		if filepath.IsAbs(dir) && isEnvironment(dir) {
			c.dir, c.configured = filepath.Clean(dir), i == 0
			c.holdsRoot = within(physical(dir), q.Root)
			return c
		}
	}
	return c
}

// upToRepository returns root and the directories above it in its repository. Outside a repository nothing shows that
// a directory above root belongs to the project, so there is only root.
func upToRepository(root string) []string {
	var dirs []string
	for dir := root; ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if slices.ContainsFunc([]string{".git", ".hg", ".jj"}, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
			return dirs
		}
		if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
	}
}

func userBase(q Query) string {
	switch base, home := config.Lookup(q.Environ, "PYTHONUSERBASE"), config.Home(q.Environ); {
	case config.Lookup(q.Environ, "PYTHONNOUSERSITE") != "":
		return ""
	case filepath.IsAbs(base):
		return base
	case filepath.IsAbs(home):
		return filepath.Join(home, ".local")
	}
	return ""
}
