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
	lookahead := newParser(newDraft(Options{}), p.lines, Options{})
	quilt := names{p.rootName + ".orig/", p.rootName + "/"}
	for lookahead.at < len(p.lines) {
		h := lookahead.nextHeader()
		if h == nil {
			continue
		}
		if trees, ok := p.treesOf(h); ok && h.moved == (names{}) {
			return trees
		}
		if !h.indexed || h.isGit || h.markers.old != devNull || p.rootName == "" {
			quilt = names{}
		}
	}
	// A patch of quilt's that only creates files has nothing to go by but the name of the workspace.
	return quilt
}

// nextHeader reads the header that starts here, or passes over a line and returns nil.
func (p *parser) nextHeader() *header {
	start := p.at
	var h *header
	if p.startsSection(start) {
		h, _ = p.readHeader() // The fault is reported when the section is read.
	}
	p.at = max(p.at, start+1)
	return h
}

// treesOf returns what stands before the path in a header's two names, if neither name is itself a file of the workspace.
func (p *parser) treesOf(h *header) (trees names, ok bool) {
	written := cmp.Or(h.git, h.markers)
	if written.new == devNull {
		written.new = strings.Replace(written.old, ".orig/", "/", 1) // as quilt would have named it
	}
	path := commonTail(written.old, written.new)
	trees = names{strings.TrimSuffix(written.old, path), strings.TrimSuffix(written.new, path)}
	if written.prefixed() {
		written = names{belowGitPrefix(written.old), belowGitPrefix(written.new)}
	}
	// In a comparison of shop.orig with shop, the project may well hold a package that is named shop too.
	newIsOutside := p.isOutside(written.new) || isScratchCopy(written.old, written.new)
	return trees, p.has(path) && p.isOutside(written.old) && newIsOutside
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

// inTrees returns the path of a name that lies in one of the compared directories.
func (p *parser) inTrees(name string) (path string, ok bool) {
	prefixes := []string{p.trees.old, p.trees.new}
	if p.trees.prefixed() {
		// Git gives a created or deleted file both of its prefixes, and a renamed one neither.
		before, after := belowGitPrefix(p.trees.old), belowGitPrefix(p.trees.new)
		prefixes = append(prefixes, "a/"+after, "b/"+before, before, after)
	}
	longest := ""
	for _, prefix := range prefixes {
		if len(prefix) > len(longest) && strings.HasPrefix(name, prefix) {
			longest = prefix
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
