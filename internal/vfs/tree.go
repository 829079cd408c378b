package vfs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Hash identifies a file's content and mode, or all that a directory holds.
type Hash [sha256.Size]byte

// File is the content and mode of a file. It is immutable.
type File struct {
	Content string
	// Executable is all of a mode that git records, and that a checker looks at.
	Executable bool
	Hash       Hash

	// stamp is the one under which a scan read the file. It is zero if an equal stamp would prove nothing.
	stamp osutil.Stamp
}

// NewFile hashes a file.
func NewFile(content string, executable bool) *File {
	sum := sha256.New()
	fmt.Fprintln(sum, executable)
	_, _ = io.WriteString(sum, content) // a hash takes everything
	return &File{Content: content, Executable: executable, Hash: Hash(sum.Sum(nil))}
}

// Tree holds files and directories by absolute path. The zero value is empty.
//
// A tree is immutable. An edited tree shares all untouched directories with the original,
// so both editing and comparing cost the change, whatever the size of the tree.
type Tree struct{ top *dir }

// dir is a directory of a tree. A nil one is empty.
type dir struct {
	// entries are sorted by name.
	entries []entry
	// listed is false for a directory that only leads to others, as those above a workspace do.
	listed bool
	// listing is set only by a scan, for the next one.
	listing *dirListing

	bareOnce sync.Once
	bare     bool
	hashOnce sync.Once
	hash     Hash
}

// entry has a file or a directory. With neither, it stands for nothing at that name.
type entry struct {
	name string
	file *File
	dir  *dir
}

func (e entry) exists() bool { return e.file != nil || e.dir != nil }

func (d *dir) list() []entry {
	if d == nil {
		return nil
	}
	return d.entries
}

func (d *dir) isListed() bool { return d != nil && d.listed }

func (d *dir) index(name string) (int, bool) {
	return slices.BinarySearchFunc(d.list(), name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func (d *dir) get(name string) entry {
	if i, found := d.index(name); found {
		return d.entries[i]
	}
	return entry{name: name}
}

// sum is worked out on first use, so that the intermediate trees of a batch of edits cost no hashing.
func (d *dir) sum() Hash {
	if d == nil {
		return Hash{}
	}
	d.hashOnce.Do(func() {
		encoded := strconv.AppendBool(nil, d.listed)
		for _, e := range d.entries {
			hash := e.dir.sum()
			kind := "/d"
			if e.file != nil {
				hash = e.file.Hash
				kind = "/f"
			}
			encoded = append(encoded, e.name...)
			encoded = append(encoded, kind...)
			encoded = append(encoded, hash[:]...)
		}
		d.hash = sha256.Sum256(encoded)
	})
	return d.hash
}

func (t Tree) find(path fspath.Abs) entry {
	found := entry{dir: t.top}
	for name := range strings.SplitSeq(string(path), "/") {
		if name != "" {
			found = found.dir.get(name)
		}
	}
	return found
}

// File returns the file at a path, or nil.
func (t Tree) File(path fspath.Abs) *File { return t.find(path).file }

// Has reports whether there is a file at the path.
func (t Tree) Has(path fspath.Abs) bool { return t.File(path) != nil }

// Content returns the content of a file, or "" if there is none.
func (t Tree) Content(path fspath.Abs) string {
	if file := t.File(path); file != nil {
		return file.Content
	}
	return ""
}

// HasDir reports whether the path is a directory that was scanned or added, and not merely one above those.
func (t Tree) HasDir(path fspath.Abs) bool { return t.find(path).dir.isListed() }

// Put returns the tree with a file in place of whatever was at the path.
func (t Tree) Put(path fspath.Abs, file *File) Tree { return t.replace(path, entry{file: file}) }

// Remove returns the tree without whatever is at the path.
func (t Tree) Remove(path fspath.Abs) Tree {
	if !t.find(path).exists() {
		return t
	}
	return t.replace(path, entry{})
}

// Copy returns the tree with whatever is at one path, be that nothing, also at another.
func (t Tree) Copy(from, to fspath.Abs) Tree { return t.replace(to, t.find(from)) }

// Sum identifies all that a directory holds.
func (t Tree) Sum(dir fspath.Abs) Hash { return t.find(dir).dir.sum() }

// PutDir returns the tree with a directory at the path. One that is there already keeps its entries.
func (t Tree) PutDir(path fspath.Abs) Tree {
	old := t.find(path).dir
	if old.isListed() {
		return t
	}
	return t.replace(path, entry{dir: &dir{entries: old.list(), listed: true}})
}

// replace copies the directories on the way to a path, and shares all others.
func (t Tree) replace(path fspath.Abs, with entry) Tree {
	if path == fspath.Top {
		return Tree{with.dir}
	}
	with.name = path.Base()
	parent := t.find(path.Dir()).dir
	entries := slices.Clone(parent.list())
	i, found := parent.index(with.name)
	if found {
		entries = slices.Delete(entries, i, i+1)
	}
	if with.exists() {
		entries = slices.Insert(entries, i, with)
	}
	if len(entries) == 0 && !parent.isListed() {
		return t.replace(path.Dir(), entry{})
	}
	return t.replace(path.Dir(), entry{dir: &dir{entries: entries, listed: parent.isListed()}})
}

// Merge returns all that is in either tree. Where both have a file, the other tree's wins.
func (t Tree) Merge(other Tree) Tree { return Tree{merge(t.top, other.top)} }

func merge(under, over *dir) *dir {
	if under == nil || over == nil {
		return cmp.Or(over, under)
	}
	merged := &dir{listed: under.listed || over.listed}
	for lower, upper := range pairs(under, over) {
		if upper.file == nil && (upper.dir != nil || lower.file == nil) {
			upper.dir = merge(lower.dir, upper.dir)
		} else if !upper.exists() {
			upper = lower
		}
		merged.entries = append(merged.entries, upper)
	}
	return merged
}

// pairs yields, in order, the two entries of each name that either directory has.
func pairs(a, b *dir) iter.Seq2[entry, entry] {
	return func(yield func(entry, entry) bool) {
		restA, restB := a.list(), b.list()
		for len(restA) > 0 || len(restB) > 0 {
			var inA, inB entry
			switch {
			case len(restB) == 0 || len(restA) > 0 && restA[0].name < restB[0].name:
				inA, restA = restA[0], restA[1:]
				inB.name = inA.name
			case len(restA) == 0 || restB[0].name < restA[0].name:
				inB, restB = restB[0], restB[1:]
				inA.name = inB.name
			default:
				inA, restA = restA[0], restA[1:]
				inB, restB = restB[0], restB[1:]
			}
			if !yield(inA, inB) {
				return
			}
		}
	}
}

// Files yields every file.
func (t Tree) Files() iter.Seq2[fspath.Abs, *File] {
	return func(yield func(fspath.Abs, *File) bool) {
		walkDirs(fspath.Top, t.top, (*dir).isBare, func(path fspath.Abs, d *dir) bool {
			for _, e := range d.entries {
				if e.file != nil && !yield(path.Child(e.name), e.file) {
					return false
				}
			}
			return true
		})
	}
}

// Dirs yields every directory, also those that only lead to others, with the number of its entries.
func (t Tree) Dirs() iter.Seq2[fspath.Abs, int] {
	return func(yield func(fspath.Abs, int) bool) {
		walkDirs(fspath.Top, t.top, isNil, func(path fspath.Abs, d *dir) bool { return yield(path, len(d.entries)) })
	}
}

// Holds reports whether a directory has an entry of that name.
func (t Tree) Holds(dir fspath.Abs, name string) bool { return t.find(dir).dir.get(name).exists() }

func isNil(d *dir) bool { return d == nil }

// walkDirs passes over the directories that skip picks, which must include a nil one.
func walkDirs(path fspath.Abs, d *dir, skip func(*dir) bool, visit func(fspath.Abs, *dir) bool) bool {
	if skip(d) {
		return true
	}
	if !visit(path, d) {
		return false
	}
	for _, e := range d.entries {
		if !skip(e.dir) && !walkDirs(path.Child(e.name), e.dir, skip, visit) {
			return false
		}
	}
	return true
}
