package project

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"shadowlens/internal/base/fspath"
)

// GitIgnore says what git's rules ignore in a workspace. It is not safe for concurrent use.
type GitIgnore struct {
	root fspath.Abs
	// top is the directory from which the rules apply.
	top   fspath.Abs
	read  func(fspath.Abs) string
	rules map[fspath.Abs]ignoreRules
}

// ignoreRules is what git's rules say in one directory.
type ignoreRules struct {
	patterns []gitignore.Pattern
	// ignoresAll says that the directory itself is ignored.
	ignoresAll bool
}

// NewGitIgnore returns the rules of the workspace at root. read gives the text of a file of rules, or "" if there is none.
func NewGitIgnore(root fspath.Abs, read func(fspath.Abs) string) *GitIgnore {
	top, inRepository := GitTop(root)
	if !inRepository {
		top = root
	}
	return &GitIgnore{root: root, top: top, read: read, rules: map[fspath.Abs]ignoreRules{}}
}

// Ignores reports whether the rules cover a path below the root, or a directory that holds it.
func (g *GitIgnore) Ignores(path fspath.Abs, isDir bool) bool {
	rules := g.rulesIn(path.Dir())
	return rules.ignoresAll || gitignore.NewMatcher(rules.patterns).Match(g.components(path), isDir)
}

func (g *GitIgnore) rulesIn(dir fspath.Abs) ignoreRules {
	rules, isKnown := g.rules[dir]
	if isKnown {
		return rules
	}
	// A workspace that its repository ignores as a whole is a project of its own.
	switch isIgnored := dir != g.top && g.Ignores(dir, true); {
	case dir == g.top:
		rules.patterns = g.readPatterns(dir.Join(".git/info/exclude"), dir)
	case isIgnored:
		rules.ignoresAll = !dir.Contains(g.root)
	default:
		rules.patterns = g.rulesIn(dir.Dir()).patterns
	}
	rules.patterns = append(slices.Clip(rules.patterns), g.readPatterns(dir.Child(".gitignore"), dir)...)
	g.rules[dir] = rules
	return rules
}

func (g *GitIgnore) readPatterns(path, dir fspath.Abs) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(g.read(path)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, g.components(dir)))
		}
	}
	return patterns
}

func (g *GitIgnore) components(path fspath.Abs) []string {
	if path == g.top {
		return nil
	}
	return strings.Split(g.top.Display(path), "/")
}
