package vfs

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// Entry is one name in a directory.
type Entry struct {
	Path fspath.Abs
	// IsDir is false for a symlink, wherever it leads.
	IsDir  bool
	IsLink bool
}

// List returns all that a directory holds after the edits, scanned or not, in order.
// What is no directory, or cannot be read, holds only what the edits put there.
func (s *Snapshot) List(dir fspath.Abs) []Entry {
	entries := map[fspath.Abs]Entry{}
	onDisk, _ := s.disk.list(dir)
	for _, entry := range onDisk {
		path := dir.Child(entry.Name())
		if _, edited := s.edits[path]; !edited && (!entry.IsDir() || !s.isEmptied(path)) {
			entries[path] = Entry{Path: path, IsDir: entry.IsDir(), IsLink: entry.Type() == fs.ModeSymlink}
		}
	}
	for edited, file := range s.edits {
		if rest, below := dir.Rel(edited); below && file != nil {
			name, _, isDir := strings.Cut(string(rest), "/")
			if path := dir.Child(name); !entries[path].IsLink {
				entries[path] = Entry{Path: path, IsDir: isDir}
			}
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b Entry) int { return strings.Compare(a.Path.OS(), b.Path.OS()) })
}
