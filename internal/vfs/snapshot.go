// Package vfs reads a workspace into immutable snapshots and writes them out as mirrors. It never writes in a workspace.
package vfs

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Files holds contents by real absolute path. A key that ends in a slash is a directory.
// Unchanged contents share their memory from one Files to the next, so comparing two is cheap.
type Files map[string]string

// Diff returns the sorted paths that differ between two sets of files.
func Diff(a, b Files) []string {
	var paths []string
	onlyInB := len(b)
	for path, content := range a {
		other, ok := b[path]
		if ok {
			onlyInB--
		}
		if !ok || other != content {
			paths = append(paths, path)
		}
	}
	for path := range b {
		if onlyInB == 0 {
			break
		}
		if !a.Has(path) {
			paths, onlyInB = append(paths, path), onlyInB-1
		}
	}
	slices.Sort(paths)
	return paths
}

// Has reports whether there is a file or directory under that key.
func (f Files) Has(path string) bool {
	_, ok := f[path]
	return ok
}

// Edit gives a file new content, or deletes it.
type Edit struct {
	Path    string
	Content string
	Deleted bool
}

// Snapshot is what the checkers can see of a workspace at one moment, with or without a patch.
type Snapshot struct {
	root  string
	files Files
	// links holds the resolved target of each symlink that the scan followed.
	links map[string]string
	// edits holds all that With has applied, also to files that no scan keeps.
	edits      map[string]Edit
	unreadable []string
	paths      func() []string
}

func newSnapshot(root string, files Files, links map[string]string) *Snapshot {
	s := &Snapshot{root: root, files: files, links: links, edits: map[string]Edit{}}
	s.paths = sync.OnceValue(func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), IsDir)
	})
	return s
}

// Root returns the workspace's real path.
func (s *Snapshot) Root() string { return s.root }

// Files returns the scanned files and directories. The caller must not change them.
func (s *Snapshot) Files() Files { return s.files }

// Paths returns the sorted paths of the scanned files. The caller must not change them.
func (s *Snapshot) Paths() []string { return s.paths() }

// Unreadable returns the files and directories that the scan had to leave out.
func (s *Snapshot) Unreadable() []string { return s.unreadable }

// Rel returns the path relative to the root. A path outside the root stays as it is.
func (s *Snapshot) Rel(path string) string { return strings.TrimPrefix(path, s.root+"/") }

// Read returns any file's content: the snapshot's where it has one, and otherwise the disk's.
func (s *Snapshot) Read(path string) ([]byte, error) {
	if edit, ok := s.edits[path]; ok {
		if edit.Deleted {
			return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
		}
		return []byte(edit.Content), nil
	}
	if content, ok := s.files[path]; ok {
		return []byte(content), nil
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		return s.Read(resolved)
	}
	return osutil.ReadFile(fspath.Abs(path))
}

// Owns reports whether findings at path are the workspace's own: it lies in the root, and not in a symlinked
// directory, which is either foreign code or repeats the findings of another directory.
func (s *Snapshot) Owns(path string) bool {
	if !fspath.Abs(s.root).Contains(fspath.Abs(path)) {
		return false
	}
	for dir := filepath.Dir(path); len(s.links) > 0 && len(dir) > len(s.root); dir = filepath.Dir(dir) {
		if _, linked := s.links[dir]; linked {
			return false
		}
	}
	return true
}

// With returns the snapshot as it would be after the edits. They reach a file under each of its symlinked names.
// A directory goes with its last entry, as it does under git apply.
func (s *Snapshot) With(edits []Edit) *Snapshot {
	next := newSnapshot(s.root, maps.Clone(s.files), s.links)
	if !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.Deleted || !s.files.Has(edit.Path) }) {
		next.paths = s.paths // sorting them again would cost a large workspace more than the edit
	}
	next.unreadable = s.unreadable
	maps.Copy(next.edits, s.edits)
	for _, edit := range edits {
		for _, name := range s.names(edit.Path) {
			next.apply(Edit{Path: name, Content: edit.Content, Deleted: edit.Deleted})
		}
	}
	for _, edit := range edits {
		for dir := filepath.Dir(edit.Path); edit.Deleted && len(dir) > len(s.root) && next.emptied(dir); dir = filepath.Dir(dir) {
			delete(next.files, dir+"/")
		}
	}
	return next
}

// Including adds a scan of source trees outside the root. Their symlinks into the workspace see its edits.
func (s *Snapshot) Including(neighbours *Snapshot) *Snapshot {
	joined := newSnapshot(s.root, maps.Clone(neighbours.files), maps.Clone(neighbours.links))
	joined.unreadable = s.unreadable
	maps.Copy(joined.files, s.files)
	maps.Copy(joined.links, s.links)
	return joined.With(slices.Collect(maps.Values(s.edits)))
}

func (s *Snapshot) names(path string) []string {
	names := []string{path}
	for link, target := range s.links {
		if fspath.Abs(target).Contains(fspath.Abs(path)) {
			names = append(names, link+path[len(target):])
		}
	}
	return names
}

func (s *Snapshot) apply(edit Edit) {
	s.edits[edit.Path] = edit
	if edit.Deleted {
		delete(s.files, edit.Path)
		return
	}
	switch name := filepath.Base(edit.Path); {
	case isNative(name):
		s.files[edit.Path] = ""
	case isKept(name):
		s.files[edit.Path] = edit.Content
	}
	for dir := filepath.Dir(edit.Path); len(dir) > len(s.root) && fspath.Abs(s.root).Contains(fspath.Abs(dir)); dir = filepath.Dir(dir) {
		s.files[dir+"/"] = ""
	}
}

// emptied reports whether the edits leave nothing in a directory.
func (s *Snapshot) emptied(dir string) bool {
	for path, edit := range s.edits {
		if !edit.Deleted && fspath.Abs(dir).Contains(fspath.Abs(path)) {
			return false
		}
	}
	entries, _ := os.ReadDir(dir) // a directory that only an edit made has no entries on disk
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if gone := s.edits[path].Deleted || entry.IsDir() && s.deletesIn(path) && s.emptied(path); !gone {
			return false
		}
	}
	return true
}

func (s *Snapshot) deletesIn(dir string) bool {
	for path, edit := range s.edits {
		if edit.Deleted && fspath.Abs(dir).Contains(fspath.Abs(path)) {
			return true
		}
	}
	return false
}
