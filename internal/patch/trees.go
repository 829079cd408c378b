package patch

import (
	"cmp"
	"strings"
)

// findTrees returns the directories that a diff compares, such as "a/old/" and "b/new/", or no names.
//
// A created or deleted file has one name only, which does not show where its directory ends and its path starts.
// An edited file does show it, so the whole diff is searched for one before any section is read.
func (p *parser) findTrees() names {
	scout := newParser(newDraft(Options{}), p.lines, Options{})
	for scout.at < len(p.lines) {
		start := scout.at
		if scout.startsSection(start) {
			if h, err := scout.readHeader(); err == nil && h.moved == (names{}) {
				if trees, ok := p.treesOf(h); ok {
					return trees
				}
			}
		}
		scout.at = max(scout.at, start+1)
	}
	return names{}
}

// treesOf returns what stands before the path in a header's two names, if neither name is itself a file of the workspace.
func (p *parser) treesOf(h *header) (trees names, ok bool) {
	written := cmp.Or(h.git, h.markers)
	path := commonTail(written.old, written.new)
	trees = names{strings.TrimSuffix(written.old, path), strings.TrimSuffix(written.new, path)}
	if written.prefixed() {
		written = written.without(names{"a/", "b/"})
	}
	isOutside := func(name string) bool {
		// Quilt starts its names with the project's own directory, which may hold a package of the same name.
		return name != path && unsafeBecause(name) == "" && (h.indexed || !p.has(name))
	}
	return trees, p.has(path) && isOutside(written.old) && isOutside(written.new)
}

// commonTail returns the components with which two paths both end.
func commonTail(a, b string) string {
	for tail := a; tail != ""; _, tail, _ = strings.Cut(tail, "/") {
		if strings.HasSuffix("/"+b, "/"+tail) {
			return tail
		}
	}
	return ""
}

func (n names) without(prefixes names) names {
	return names{strings.TrimPrefix(n.old, prefixes.old), strings.TrimPrefix(n.new, prefixes.new)}
}

// inTrees returns the path of a name that lies in one of the compared directories.
func (p *parser) inTrees(name string) (path string, ok bool) {
	longest := ""
	for _, tree := range []string{p.trees.old, p.trees.new} {
		// Git gives a created or deleted file both of its prefixes, and a renamed one neither.
		for _, prefix := range []string{tree, belowGitPrefix(tree), "a/" + belowGitPrefix(tree), "b/" + belowGitPrefix(tree)} {
			if tree != "" && len(prefix) > len(longest) && strings.HasPrefix(name, prefix) {
				longest = prefix
			}
		}
	}
	return name[len(longest):], longest != ""
}

func belowGitPrefix(name string) string {
	if strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
		return name[len("a/"):]
	}
	return name
}

// withinTrees returns a header's names as paths, if they lie in the compared directories.
func (p *parser) withinTrees(n names) (paths names, ok bool) {
	if n.old == devNull {
		n.old = n.new
	} else if n.new == devNull {
		n.new = n.old
	}
	oldPath, oldOK := p.inTrees(n.old)
	newPath, newOK := p.inTrees(n.new)
	return names{oldPath, newPath}, oldOK && newOK
}
