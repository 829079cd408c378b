package vfs

import "shadowlens/internal/base/fspath"

// ChangeKind says how a path differs between two trees.
type ChangeKind int

// The kinds of change. Only a file can be modified.
const (
	Modified ChangeKind = iota
	Added
	Removed
)

// Change is a file or a directory in which two trees differ.
type Change struct {
	Path  fspath.Abs
	Kind  ChangeKind
	IsDir bool
}

// Diff returns the changes from one tree to another. A directory comes before what it holds.
// Where a file and a directory swap places, the path has two changes.
func Diff(before, after Tree) []Change { return diff(nil, fspath.Top, before.top, after.top, true) }

// DiffFiles is like Diff, but leaves out the directories, and does not look into bare ones.
func DiffFiles(before, after Tree) []Change {
	return diff(nil, fspath.Top, before.top, after.top, false)
}

func diff(changes []Change, path fspath.Abs, before, after *dir, withDirs bool) []Change {
	if !withDirs && before.isBare() && after.isBare() {
		return changes
	}
	if before == after || before != nil && after != nil && before.sum() == after.sum() {
		return changes
	}
	switch {
	case !withDirs:
	case after.isListed() && !before.isListed():
		changes = append(changes, Change{Path: path, Kind: Added, IsDir: true})
	case before.isListed() && !after.isListed():
		changes = append(changes, Change{Path: path, Kind: Removed, IsDir: true})
	}
	for old, current := range pairs(before, after) {
		switch {
		case old.file == current.file:
		case old.file == nil:
			changes = append(changes, Change{Path: path.Child(old.name), Kind: Added})
		case current.file == nil:
			changes = append(changes, Change{Path: path.Child(old.name), Kind: Removed})
		case old.file.Hash != current.file.Hash:
			changes = append(changes, Change{Path: path.Child(old.name), Kind: Modified})
		}
		if old.dir != current.dir {
			changes = diff(changes, path.Child(old.name), old.dir, current.dir, withDirs)
		}
	}
	return changes
}
