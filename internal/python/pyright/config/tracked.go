package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/fspath"
)

// Tracks reports whether the command line checks the file at a real path. That includes a file under "ignore", which
// is counted and has no findings, and a file of any extension that "include" names outright.
//
// The answer depends on the path alone, as it does in a mirror. In a real tree pyright also passes over a directory
// that holds pyvenv.cfg, conda-meta, bin/activate or Scripts/activate, and a link to a directory that it has already
// searched or that lies outside every include.
func (c *Config) Tracks(path fspath.Abs) bool {
	return c.rank(path) < len(c.include) && !c.Excludes(path)
}

// Excludes reports whether "exclude", or one of its defaults, covers the file.
func (c *Config) Excludes(path fspath.Abs) bool {
	return anyCovers(c.exclude, path)
}

// FindsPast reports whether the search of some include arrives at a file, given the directories that look like environments.
func (c *Config) FindsPast(path fspath.Abs, isEnvironment func(dir fspath.Abs) bool) bool {
	for dir := range path.Dir().Ancestors() {
		if c.skipsEnvironments && isEnvironment(dir) {
			return slices.ContainsFunc(c.include, func(s spec) bool {
				rest, isInside := beneath(fold(string(dir)), s.root)
				return isInside && rest != "" && s.finds(string(path))
			})
		}
	}
	return true
}

// Ignores reports whether pyright keeps quiet about the file, even if it tracks it.
func (c *Config) Ignores(path fspath.Abs) bool {
	return anyCovers(c.ignore, path)
}

func anyCovers(specs []spec, path fspath.Abs) bool {
	return slices.ContainsFunc(specs, func(s spec) bool { return s.covers(string(path)) })
}

// TreatsAlike reports whether the same rules hold for two files of one directory, which patterns could tell apart by name.
func (c *Config) TreatsAlike(first, second fspath.Abs) bool {
	// The root of an execution environment may be a file.
	isRoot := func(e environment) bool { return fold(e.root) == fold(first.OS()) || fold(e.root) == fold(second.OS()) }
	return c.Tracks(first) == c.Tracks(second) &&
		c.Ignores(first) == c.Ignores(second) &&
		anyCovers(c.strict, first) == anyCovers(c.strict, second) &&
		!slices.ContainsFunc(c.settings.environs, isRoot)
}

// Compare orders two tracked files as the command line checks them: by the first include that finds each, then
// directory by directory, files before subdirectories and names by UTF-16 code unit. Other paths get some fixed place.
func (c *Config) Compare(first, second fspath.Abs) int {
	if len(c.include) > 1 {
		if order := cmp.Compare(c.rank(first), c.rank(second)); order != 0 {
			return order
		}
	}
	a, b := string(first), string(second)
	for {
		nameA, restA, dirA := strings.Cut(a, "/")
		nameB, restB, dirB := strings.Cut(b, "/")
		switch {
		case dirA && !dirB:
			return 1
		case dirB && !dirA:
			return -1
		case nameA != nameB || !dirA:
			return compareNames(nameA, nameB)
		}
		a, b = restA, restB
	}
}

// rank is the index of the first include that finds path, or one past the last.
func (c *Config) rank(path fspath.Abs) int {
	for i, s := range c.include {
		if s.finds(string(path)) {
			return i
		}
	}
	return len(c.include)
}

func compareNames(a, b string) int {
	if utf8.RuneCountInString(a) == len(a) && utf8.RuneCountInString(b) == len(b) {
		return strings.Compare(a, b)
	}
	return cmp.Or(slices.Compare(codeUnits(a), codeUnits(b)), strings.Compare(a, b))
}
