package replica

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
)

// maxBulkStamps bounds the files that are looked at inside all linked directories together.
const maxBulkStamps = 10_000

const bulkChanged = "changed during the run, and is git-ignored data that the copy only links to; a command may have written to it"

var errChanged = errors.New("it has changed during the run; verify again")

// Files returns the hashes of a kept replica's files as they were copied.
//
// A link to a copied file has that file's hash. Linked bulk data has a hash of its stamps, under the path of the link,
// which may be that of a directory.
func (r *Replica) Files() map[fspath.Rel]suite.Hash { return r.files }

func (r *Replica) listFiles(aliases map[fspath.Abs]fspath.Abs) map[fspath.Rel]suite.Hash {
	files := map[fspath.Rel]suite.Hash{}
	top := r.toReplica(r.top)
	for path, n := range r.base.leaves() {
		rel, inside := top.Rel(path)
		switch {
		case !n.listed || !inside:
		case n.kind == fs.ModeSymlink:
			files[rel] = r.hashLink(n, r.base.find(aliases[path]))
		case n.hash != suite.Hash{}: // Otherwise it could not be read.
			files[rel] = n.hash
		}
	}
	return files
}

// hashLink is given the node to which a link leads, if there is one.
func (r *Replica) hashLink(link, end *node) suite.Hash {
	if hash, isBulk := r.bulk[link.source]; isBulk {
		return hash
	}
	if end != nil && end.kind.IsRegular() {
		return end.hash
	}
	var stamp osutil.Stamp
	if osutil.IsRegular(link.source) {
		stamp, _ = osutil.Stat(link.source)
	}
	target, _ := os.Readlink(link.source.OS())
	return sha256.Sum256(fmt.Append(nil, target, stamp))
}

// Read returns one of Files as it was copied, whichever overlay is laid.
func (r *Replica) Read(file fspath.Rel) ([]byte, error) {
	path := r.toReplica(r.top).Join(file)
	if end, isLink := r.syncer.bytecode.aliases[path]; isLink {
		path = end
	}
	content, err := r.original(path)
	if err != nil {
		return nil, fmt.Errorf("reading the copy of %s: %w", file, err)
	}
	return content, nil
}

// original returns what the base has at a path. If a command has changed a kept copy, the real file may still have that.
func (r *Replica) original(path fspath.Abs) ([]byte, error) {
	n := r.base.find(path)
	switch {
	case n == nil:
		return nil, fs.ErrNotExist
	case n.kind.IsRegular() && n.source == "":
		return []byte(n.text), nil
	case n.hash == suite.Hash{}:
		return osutil.ReadFile(path)
	}
	for _, candidate := range []fspath.Abs{path, n.source} {
		if content, _, err := osutil.ReadUpTo(candidate, n.stamp.Size); err == nil && sha256.Sum256(content) == n.hash {
			return content, nil
		}
	}
	return nil, errChanged
}

// LateDoubts names the linked bulk data that has changed since the replica was made. It is for when the commands have run.
func (r *Replica) LateDoubts() (doubts []api.Doubt) {
	paths := slices.Sorted(maps.Keys(r.bulk))
	now := hashBulk(paths)
	for _, path := range paths {
		if now[path] != r.bulk[path] {
			doubts = append(doubts, api.Doubt{Subject: r.root.Display(path), Reason: bulkChanged})
		}
	}
	return doubts
}

// hashBulk returns a hash of the stamps of each file or directory, and of as many of the files inside as is cheap.
func hashBulk(paths []fspath.Abs) map[fspath.Abs]suite.Hash {
	dirs := slices.DeleteFunc(slices.Clone(paths), osutil.IsRegular)
	hashes := map[fspath.Abs]suite.Hash{}
	for _, path := range paths {
		sum := sha256.New()
		add := func(path fspath.Abs) {
			stamp, _ := osutil.Lstat(path) // zero stands for one that has gone
			fmt.Fprint(sum, stamp)
		}
		add(path)
		for inner := range osutil.WalkUpTo(path, maxBulkStamps/max(len(dirs), 1)) {
			add(inner)
		}
		hashes[path] = suite.Hash(sum.Sum(nil))
	}
	return hashes
}
