package vfs

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
)

// dirListing is what a scan has read of one directory. It is immutable.
//
// A directory's stamp changes when an entry comes, goes or is renamed. So a directory of data costs later scans
// one stat, however many files it holds, and source that appears in it is still found.
type dirListing struct {
	// items are sorted by name.
	items []fs.DirEntry
	// stamp is the one under which the directory was read. It is zero if an equal stamp would prove nothing.
	stamp osutil.Stamp
}

func (l *dirListing) holds(name string) bool {
	_, found := slices.BinarySearchFunc(l.items, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return found
}

// list returns the previous scan's listing if its stamp proves it unchanged. With an error, it has what could be read.
func (w *walk) list(path fspath.Abs, previous *dir) (*dirListing, error) {
	stamp, err := osutil.Stat(path)
	if err == nil && previous != nil && previous.listing != nil && previous.listing.stamp == stamp {
		return previous.listing, nil
	}
	found := new(dirListing)
	if stamp.SettledAt(w.started) {
		found.stamp = stamp
	}
	found.items, err = os.ReadDir(path.OS())
	return found, err
}

// isUnchangedLeaf reports whether an entry of the last scan is a directory that held only data, and still does.
// A data set is mostly such directories, side by side. The parent may be nil.
func isUnchangedLeaf(parent *os.File, e entry) bool {
	if parent == nil || e.dir == nil || e.dir.listing == nil || len(e.dir.listing.items) > 0 {
		return false
	}
	stamp, err := osutil.LstatIn(parent, e.name)
	return err == nil && stamp == e.dir.listing.stamp
}

// remember returns what the next scan needs of a listing that gave these entries, or nil if that must read it again.
// A directory with source in it is always read again, since some mounts do not stamp their directories.
func (w *walk) remember(l *dirListing, entries []entry) *dirListing {
	hasSource := func(e entry) bool { return e.file != nil && w.Files.IsSource(e.name) || !e.dir.isBare() }
	if l.stamp == (osutil.Stamp{}) || slices.ContainsFunc(entries, hasSource) {
		return nil
	}
	return l
}

// withoutData returns the listing without the files that a scan passes over.
func (w *walk) withoutData(l *dirListing) *dirListing {
	isData := func(item fs.DirEntry) bool {
		return item.Type().IsRegular() && !w.keeps(item.Name()) && item.Name() != gitMark && item.Name() != jjMark
	}
	if !slices.ContainsFunc(l.items, isData) {
		return l
	}
	// Deleting from a clone would keep an array of the old size alive.
	items := lists.Filter(l.items, func(item fs.DirEntry) bool { return !isData(item) })
	return &dirListing{items: items, stamp: l.stamp}
}
