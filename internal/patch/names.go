package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// names are a file's names before and after, as a header writes them.
type names struct{ old, new string }

func (n names) prefixed() bool {
	return strings.HasPrefix(n.old, "a/") && strings.HasPrefix(n.new, "b/")
}

// agreeWith reports whether markers can mean the same files as a git header, with or without prefixes.
func (n names) agreeWith(git names) bool {
	same := func(marker, name string) bool {
		return marker == devNull || name == "" || marker == name || belowTop(marker) == name || marker == belowTop(name)
	}
	return same(n.old, git.old) && same(n.new, git.new)
}

// belowTop drops a name's first directory. One that makes the path unsafe is kept, so that the caller sees it.
func belowTop(name string) string {
	if top, rest, ok := strings.Cut(name, "/"); ok && rest != "" && unsafeBecause(top) == "" {
		return rest
	}
	return name
}

// describe works out which files a header means.
func (p *parser) describe(h *header) (*Section, error) {
	paths := h.moved
	if paths == (names{}) {
		written := h.git
		if written.old == "" || strings.HasSuffix(written.old, devNull) || strings.HasSuffix(written.new, devNull) {
			written = h.markers
		}
		paths = p.resolve(written, h.isGit)
	} else if within, ok := p.withinTrees(paths); ok && p.trees.prefixed() {
		paths = within // Only `git diff --no-index` writes its directories into a rename.
	}
	s := &Section{OldPath: targetPath(paths.old), NewPath: targetPath(paths.new), Copies: h.copies, executable: h.executable}
	switch {
	case paths.old == "" || paths.new == "" || paths.old == devNull && paths.new == devNull:
		return nil, &Error{Reason: fmt.Sprintf("the header that ends on line %d of the patch lacks a file's name; %s", p.at, sendADiff)}
	case h.creates && h.deletes, (h.creates || h.deletes) && h.moved != names{}:
		return nil, &Error{File: s.Path(), Reason: "the header both creates, deletes or moves the file; keep one of these"}
	case h.creates:
		s.OldPath = ""
	case h.deletes:
		s.NewPath = ""
	case s.Renames() && h.moved == names{}:
		s.fault = &Error{File: s.NewPath, Reason: fmt.Sprintf("the header also names %s; give one name on both sides or, to rename "+
			"the file, a `diff --git` header with `rename from` and `rename to` lines", s.OldPath)}
	}
	p.noteStyle(h, s)
	return s, nil
}

// targetPath cleans a path, but never to "", which in a section means no file.
func targetPath(name string) string { return cmp.Or(Clean(name), ".") }

// resolve removes the prefixes from a header's names.
func (p *parser) resolve(n names, isGit bool) names {
	if paths, ok := p.withinTrees(n); ok {
		return paths
	}
	both := func(path string) names { return names{path, path} }
	oldRest := belowTop(n.old)
	tail := commonTail(n.old, n.new)
	switch {
	case n.old == devNull && strings.HasPrefix(n.new, "a/") && p.has("a"):
		return both(n.new)
	case n.old == devNull:
		return both(belowGitPrefix(n.new))
	case n.new == devNull && p.has(n.old) && !p.has(oldRest):
		return both(n.old)
	case n.new == devNull:
		return both(strings.TrimPrefix(n.old, "a/"))
	case n.old == n.new && belowGitPrefix(n.old) != n.old && !p.has(n.old) && (!isGit || p.has(oldRest)):
		return both(oldRest)
	case n.old == n.new:
		return n
	case n == names{"a/", "b/"}:
		return both(".") // Subversion's name for the top directory
	case n.prefixed():
		n = names{n.old[len("a/"):], n.new[len("b/"):]}
	case n.old == "a/"+n.new:
		return both(n.new)
	case n.new == "b/"+n.old:
		return both(n.old)
	case tail != "" && tail != n.old && tail != n.new && p.isOutside(n.old) && p.isOutside(n.new):
		return both(tail) // two trees compared, or prefixes such as git's i/ and w/
	}
	switch {
	case isScratchCopy(n.old, n.new):
		return both(n.new)
	case isScratchCopy(n.new, n.old):
		return both(n.old)
	}
	return n
}

// isOutside reports whether a name is no file of the workspace, and may lose its first directories without hiding
// that it is unsafe.
func (p *parser) isOutside(name string) bool { return unsafeBecause(name) == "" && !p.has(name) }

// isScratchCopy reports whether a name is that of a copy of a file, or of its top directory.
func isScratchCopy(name, of string) bool {
	return slices.ContainsFunc([]string{".orig", ".old", ".bak", ".new", "~"}, func(suffix string) bool {
		return name == of+suffix || name != of && name == strings.Replace(of, "/", suffix+"/", 1)
	})
}

func (p *parser) has(path string) bool {
	return p.exists != nil && unsafeBecause(path) == "" && p.exists(Clean(path))
}

// noteStyle records whether git, which drops the first directory of each name, would arrive at the same paths.
func (p *parser) noteStyle(h *header, s *Section) {
	paths := names{cmp.Or(s.OldPath, s.NewPath), s.Path()}
	prefixed := func(n names) bool {
		is := func(name, path string) bool { return name == devNull || name != path && belowTop(name) == path }
		return is(n.old, paths.old) && is(n.new, paths.new)
	}
	switch {
	case h.moved != names{} && h.moved != paths:
		p.draft.gitDisagrees = true
	case (!h.isGit || h.moved != names{} || prefixed(h.git)) && (!h.hasMarkers || prefixed(h.markers)):
		p.prefixed = true
	case !h.isGit && !strings.Contains(s.Path(), "/") && (h.markers.new == s.Path() || h.markers == names{s.Path(), devNull}):
		p.bare = true
	default:
		p.draft.gitDisagrees = true
	}
}
