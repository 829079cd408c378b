package replica

import (
	"crypto/sha256"
	"io/fs"
	"iter"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
)

// A layout says what a directory is to hold. It is worked out in full before anything is written.
type layout struct {
	dir  fspath.Abs
	root *node
}

// A node is a directory, a symlink or a regular file in a layout.
type node struct {
	// kind is fs.ModeDir, fs.ModeSymlink or zero, as in a directory's listing.
	kind     fs.FileMode
	children map[string]*node
	// text is the target of a link, or the content of a file that has no source.
	text string
	// source is the real file to copy, and stamp is its stamp. A file that has no source has only the permissions.
	source fspath.Abs
	stamp  osutil.Stamp
	// hash is zero for a file with a source until a kept replica has it.
	hash suite.Hash
	// listed says that the node is one of the replica's Files.
	listed bool
}

func dirNode() *node { return &node{kind: fs.ModeDir, children: map[string]*node{}} }

func linkNode(target string) *node { return &node{kind: fs.ModeSymlink, text: target} }

func textNode(content string, perm fs.FileMode) *node {
	return &node{text: content, stamp: osutil.Stamp{Perm: perm}, hash: sha256.Sum256([]byte(content))}
}

// child returns nil if n is nil or has no such child.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	return n.children[name]
}

// find returns the node at a path below the layout's directory, or nil. It follows no link.
func (l layout) find(path fspath.Abs) *node {
	rel, _ := l.dir.Rel(path)
	n := l.root
	for name := range strings.SplitSeq(string(rel), "/") {
		n = n.child(name)
	}
	return n
}

// makeDir returns the directory at a path. It makes that and those above it, in place of anything else.
func (l layout) makeDir(path fspath.Abs) *node {
	if path == l.dir {
		return l.root
	}
	parent := l.makeDir(path.Dir())
	if n := parent.child(path.Base()); n == nil || !n.kind.IsDir() {
		parent.children[path.Base()] = dirNode()
	}
	return parent.child(path.Base())
}

func (l layout) put(path fspath.Abs, n *node) { l.makeDir(path.Dir()).children[path.Base()] = n }

func (l layout) write(path fspath.Abs, content string, perm fs.FileMode) {
	l.put(path, textNode(content, perm))
}

func (l layout) link(path, target fspath.Abs) { l.put(path, linkNode(target.OS())) }

// leaves yields the files and the links, in no order.
func (l layout) leaves() iter.Seq2[fspath.Abs, *node] {
	return func(yield func(fspath.Abs, *node) bool) { yieldLeaves(l.dir, l.root, yield) }
}

func yieldLeaves(path fspath.Abs, n *node, yield func(fspath.Abs, *node) bool) bool {
	for name, child := range n.children {
		if !yieldLeaves(path.Child(name), child, yield) {
			return false
		}
	}
	return n.kind.IsDir() || yield(path, n)
}
