package vfs

import (
	"slices"

	"shadowlens/internal/base/fspath"
)

// A directory is bare if the tree has no file in it, at any depth. On disk it may be empty, or hold any amount of data.
// A snapshot has all of them, since an import can name one. A checker's mirror needs only those that an import does name.

func (d *dir) isBare() bool {
	if d == nil {
		return true
	}
	d.bareOnce.Do(func() {
		d.bare = !slices.ContainsFunc(d.entries, func(e entry) bool { return e.file != nil || !e.dir.isBare() })
	})
	return d.bare
}

// Pruned returns the tree with only those bare directories that keep picks. The top of a scan always stays.
// It does not ask about the inside of a directory that goes, so that costs nothing.
func (t Tree) Pruned(keep func(bare fspath.Abs) bool) Tree {
	return Tree{prune(fspath.Top, t.top, keep)}
}

// prune returns the same directory if nothing in it goes.
func prune(path fspath.Abs, d *dir, keep func(fspath.Abs) bool) *dir {
	var kept []entry
	changed := false
	for i, e := range d.list() {
		if e.dir != nil {
			if child := path.Child(e.name); d.listed && e.dir.listed && e.dir.isBare() && !keep(child) {
				e.dir = nil
			} else {
				e.dir = prune(child, e.dir, keep)
			}
		}
		if !changed && e != d.entries[i] {
			changed = true
			kept = slices.Clone(d.entries[:i])
		}
		if changed && e.exists() {
			kept = append(kept, e)
		}
	}
	if !changed {
		return d
	}
	return &dir{entries: kept, listed: d.listed}
}
