package lsp

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

const maxFolderRunes = 60

// source is an author at work in a root. A folder or a run has no author.
type source struct {
	root   fspath.Abs
	author api.Author
}

// sources lists all that a name in the window must be told from.
func (v *view) sources() (all []source) {
	for _, f := range v.folders {
		all = append(all, source{root: f.path})
	}
	for _, r := range v.runs {
		all = append(all, source{root: r.Root})
	}
	for _, p := range v.proposals {
		all = append(all, source{p.Root, p.Author})
	}
	for _, t := range v.turns {
		all = append(all, source{t.Root, t.author()})
	}
	for _, e := range v.ended {
		all = append(all, source{e.Root, e.Author})
	}
	for _, c := range v.checks {
		all = append(all, source{c.Root, c.Author})
	}
	for _, a := range v.applied {
		all = append(all, source{a.Root, a.Author})
	}
	return all
}

// folderName is the shortest name that tells a root from the window's others.
func (v *view) folderName(root fspath.Abs) string {
	roots := []fspath.Abs{root}
	for _, other := range v.sources() {
		roots = append(roots, other.root)
	}
	return oneLine(fspath.ShortestEnds(roots)[root], maxFolderRunes)
}

// inFolder returns " in NAME", or nothing if the window has no other root.
func (v *view) inFolder(root fspath.Abs) string {
	if slices.ContainsFunc(v.sources(), func(other source) bool { return other.root != root }) {
		return " in " + v.folderName(root)
	}
	return ""
}

// distinctAuthor adds a tag to the name of an author if another in the same root has that name. The tag never changes.
func (v *view) distinctAuthor(root fspath.Abs, author api.Author) string {
	shown := authorName(author)
	isNamesake := func(other source) bool {
		return other.root == root && other.author.ID != "" && other.author.ID != author.ID && authorName(other.author) == shown
	}
	if slices.ContainsFunc(v.sources(), isNamesake) {
		return fmt.Sprintf("%s #%04x", shown, crc32.ChecksumIEEE([]byte(author.ID))>>16)
	}
	return shown
}

// byWhom completes "Patch" or "Turn": "by NAME", and the folder if the window has several.
func (v *view) byWhom(root fspath.Abs, author api.Author) string {
	return "by " + v.distinctAuthor(root, author) + v.inFolder(root)
}

func authorName(author api.Author) string {
	return cmp.Or(oneLine(author.Name, maxAuthorRunes), "an agent")
}
