// Package vfs reads a workspace into immutable snapshots, and lays patches over them. It never writes in a workspace.
package vfs

import (
	"io/fs"
	"iter"
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/project"
)

// Edit gives a file new content, or deletes it.
type Edit struct {
	Path fspath.Abs
	// File is nil for a deletion.
	File *File
}

// Snapshot is what the checkers can see of a workspace at one moment, with or without a patch.
// It is immutable, and safe for concurrent use.
type Snapshot struct {
	root  fspath.Abs
	types project.FileTypes
	tree  Tree
	// configs holds the sorted paths of the tree's settings and ignore files.
	configs []fspath.Abs
	// links holds the resolved target of each symlink that the scan followed.
	links map[fspath.Abs]fspath.Abs
	// edits holds all that With has applied, also to files that no scan keeps. A nil file is a deleted one.
	edits map[fspath.Abs]*File
	// These hold, sorted, what the scan met and did not keep. No edit changes them.
	documents, excluded, repositories, unreadable []fspath.Abs
	disk                                          *disk
}

// Unscanned returns a snapshot that lists nothing, and reads each file when it is first asked for.
func Unscanned(p project.Project) *Snapshot {
	return &Snapshot{root: p.Root, types: p.Files, links: map[fspath.Abs]fspath.Abs{}, disk: new(disk)}
}

// Root returns the workspace's real path.
func (s *Snapshot) Root() fspath.Abs { return s.root }

// Tree returns the scanned files and directories.
func (s *Snapshot) Tree() Tree { return s.tree }

// Paths lists every scanned file, at a cost that grows with the workspace.
func (s *Snapshot) Paths() []fspath.Abs {
	var paths []fspath.Abs
	for path := range s.tree.Files() {
		paths = append(paths, path)
	}
	return paths
}

// Configs returns the sorted paths of the scanned settings and ignore files. The caller must not change them.
func (s *Snapshot) Configs() []fspath.Abs { return s.configs }

// Documents returns the notebooks and the like that were on disk. File tells whether an edit has removed one.
func (s *Snapshot) Documents() []fspath.Abs { return s.documents }

// Excluded returns the outermost directories, and the source files, that the settings kept out of the scan.
func (s *Snapshot) Excluded() []fspath.Abs { return s.excluded }

// Repositories returns the scanned directories that hold a .git or a .jj.
func (s *Snapshot) Repositories() []fspath.Abs { return s.repositories }

// Unreadable returns the files and directories that the scan had to leave out.
func (s *Snapshot) Unreadable() []fspath.Abs { return s.unreadable }

// Edited returns the sorted paths that edits have written or deleted, scanned or not.
func (s *Snapshot) Edited() []fspath.Abs { return slices.Sorted(maps.Keys(s.edits)) }

// Rel returns the path relative to the root. A path outside the root stays as it is.
func (s *Snapshot) Rel(path fspath.Abs) fspath.Rel { return fspath.Rel(s.root.Display(path)) }

// File returns any file, inside the workspace or not. Its error is fs.ErrNotExist for an absent one.
// A file outside the scan is read once, for this snapshot and all that are made from it.
func (s *Snapshot) File(path fspath.Abs) (*File, error) {
	file, edited := s.edits[path]
	if !edited {
		file = s.tree.File(path)
	}
	switch {
	case file != nil:
		return file, nil
	case edited:
		return nil, &fs.PathError{Op: "open", Path: path.OS(), Err: fs.ErrNotExist}
	}
	if resolved, err := s.disk.evalSymlinks(path); err == nil && resolved != path {
		return s.File(resolved)
	}
	return s.disk.read(path)
}

// Read returns the content of what File returns.
func (s *Snapshot) Read(path fspath.Abs) ([]byte, error) {
	file, err := s.File(path)
	if err != nil {
		return nil, err
	}
	return []byte(file.Content), nil
}

// Owns reports whether a path lies in the workspace, and not in a symlinked directory.
func (s *Snapshot) Owns(path fspath.Abs) bool {
	if !s.root.Contains(path) {
		return false
	}
	if len(s.links) == 0 {
		return true
	}
	for dir := range s.parents(path) {
		if _, linked := s.links[dir]; linked {
			return false
		}
	}
	return true
}

// Names returns the paths by which symlinked directories lead to the same file: the real one, and then the others in order.
func (s *Snapshot) Names(path fspath.Abs) []fspath.Abs {
	for dir := range s.parents(path) {
		if target, linked := s.links[dir]; linked {
			rest, _ := dir.Rel(path)
			path = target.Join(rest)
			break
		}
	}
	linked := slices.DeleteFunc(s.aliases(path)[1:], s.Owns) // a link to the file itself is a file of its own
	return append([]fspath.Abs{path}, lists.Union(linked)...)
}

// parents yields the directories between a path and the root, nearest first. A path outside the root has none.
func (s *Snapshot) parents(path fspath.Abs) iter.Seq[fspath.Abs] {
	return func(yield func(fspath.Abs) bool) {
		for dir := range path.Dir().Ancestors() {
			if dir == s.root || !s.root.Contains(dir) || !yield(dir) {
				return
			}
		}
	}
}

// With returns the snapshot as it would be after the edits. They reach a file under each of its symlinked names.
// A directory goes with its last entry, as it does under git apply.
func (s *Snapshot) With(edits []Edit) *Snapshot {
	next := *s
	next.edits = make(map[fspath.Abs]*File, len(s.edits)+len(edits))
	maps.Copy(next.edits, s.edits)
	for _, edit := range edits {
		for _, name := range s.aliases(edit.Path) {
			next.apply(name, edit.File)
		}
	}
	for _, edit := range edits {
		for dir := range s.parents(edit.Path) {
			if edit.File != nil || !next.isEmptied(dir) {
				break
			}
			next.tree = next.tree.Remove(dir)
		}
	}
	return &next
}

// Including adds a scan of import roots that the workspace's own scan does not reach.
// Their symlinks into the workspace see its edits.
func (s *Snapshot) Including(others *Snapshot) *Snapshot {
	joined := *s
	joined.tree = others.tree.Merge(s.tree)
	joined.configs = lists.Union(others.configs, s.configs)
	joined.links = maps.Clone(others.links)
	maps.Copy(joined.links, s.links)
	var edits []Edit
	for path, file := range s.edits {
		edits = append(edits, Edit{Path: path, File: file})
	}
	return joined.With(edits)
}

// aliases returns a path, and the others by which symlinks lead to the same file.
func (s *Snapshot) aliases(path fspath.Abs) []fspath.Abs {
	names := []fspath.Abs{path}
	for link, target := range s.links {
		if target.Contains(path) {
			rest, _ := target.Rel(path)
			names = append(names, link.Join(rest))
		}
	}
	return names
}

// apply changes a snapshot that With has not yet handed out.
func (s *Snapshot) apply(path fspath.Abs, file *File) {
	s.edits[path] = file
	if !s.reaches(path) {
		return
	}
	name := path.Base()
	if i, listed := slices.BinarySearch(s.configs, path); listed && file == nil {
		s.configs = slices.Delete(slices.Clone(s.configs), i, i+1)
	} else if !listed && file != nil && s.types.IsConfig(name) {
		s.configs = slices.Insert(slices.Clone(s.configs), i, path)
	}
	if file == nil {
		if s.tree.Has(path) {
			s.tree = s.tree.Remove(path)
		}
		return
	}
	for dir := range s.parents(path) {
		s.tree = s.tree.PutDir(dir)
	}
	switch {
	case s.types.IsBinary(name):
		s.tree = s.tree.Put(path, NewFile("", false))
	case s.types.IsScanned(name):
		s.tree = s.tree.Put(path, file)
	}
}

// reaches reports whether a path lies in the workspace, or in an import root that Including has added.
func (s *Snapshot) reaches(path fspath.Abs) bool {
	return s.root.Contains(path) || slices.ContainsFunc(slices.Collect(path.Ancestors()), s.tree.HasDir)
}

// isEmptied reports whether the edits leave nothing in a directory.
func (s *Snapshot) isEmptied(dir fspath.Abs) bool {
	deletes := false
	for path, file := range s.edits {
		if path != dir && dir.Contains(path) {
			if file != nil {
				return false
			}
			deletes = true
		}
	}
	if !deletes || s.edits[dir] != nil {
		return false
	}
	entries, _ := s.disk.list(dir) // a directory that only an edit made has no entries on disk
	for _, entry := range entries {
		path := dir.Child(entry.Name())
		_, deleted := s.edits[path]
		if !deleted && (!entry.IsDir() || !s.isEmptied(path)) {
			return false
		}
	}
	return true
}
