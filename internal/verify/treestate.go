package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/verify/replica"
)

// maxHashedBytes is the size above which a file is judged by its stamp alone.
const maxHashedBytes = 1 << 20

// Fingerprint returns a text that changes when a file under root does, apart from excluded directories, caches and
// well-known artefacts. It reads no file.
func Fingerprint(ctx context.Context, root string) (string, error) {
	state, err := scanTree(ctx, fspath.FromOS(root), nil)
	if err != nil {
		return "", err
	}
	return state.fingerprint(), nil
}

// A treeState records the files that may bear on a run, as they were at one time. It is immutable.
type treeState struct {
	root    fspath.Abs
	scanned time.Time
	stamps  map[fspath.Rel]osutil.Stamp
	// hashes covers only the files that the scan was asked to read.
	hashes map[fspath.Rel][sha256.Size]byte
}

// scanTree stamps every file, however many there are, and hashes those that shouldHash picks. That may be nil.
func scanTree(ctx context.Context, root fspath.Abs, shouldHash func(*treeState, fspath.Rel) bool) (*treeState, error) {
	if _, err := os.Stat(root.OS()); err != nil {
		return nil, fmt.Errorf("look for changed files: %w", err)
	}
	s := &treeState{
		root: root, scanned: time.Now(),
		stamps: map[fspath.Rel]osutil.Stamp{}, hashes: map[fspath.Rel][sha256.Size]byte{},
	}
	s.scanDir(ctx, root)
	for rel := range s.stamps {
		if shouldHash != nil && shouldHash(s, rel) && ctx.Err() == nil {
			s.hashes[rel] = s.hash(rel)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // part of a tree must never pass for the whole
	}
	return s, nil
}

func (s *treeState) scanDir(ctx context.Context, dir fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // what we cannot read, the commands cannot either
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if dir != s.root && (holds("CACHEDIR.TAG") || replica.ExcludesDir(config.Default(), s.root, dir, entries)) {
		return
	}
	for _, entry := range entries {
		path := dir.Child(entry.Name())
		switch {
		case ctx.Err() != nil:
			return
		case entry.IsDir():
			if !replica.IsArtefactDir(path) {
				s.scanDir(ctx, path)
			}
		case replica.IsArtefact(entry.Name()):
		case entry.Type().IsRegular() || osutil.IsRegular(path):
			// Stat follows a link, since it is the file behind it that a test reads.
			if stamp, err := osutil.Stat(path); err == nil {
				rel, _ := s.root.Rel(path)
				s.stamps[rel] = stamp
			}
		}
	}
}

// isRecent reports whether a file was so new at the scan that it could be written again and keep its stamp.
func (s *treeState) isRecent(rel fspath.Rel) bool { return !s.stamps[rel].SettledAt(s.scanned) }

// hash reads a file from the disk. It returns zero for one that is too large or cannot be read.
func (s *treeState) hash(rel fspath.Rel) (sum [sha256.Size]byte) {
	if s.stamps[rel].Size <= maxHashedBytes {
		if content, err := osutil.ReadFile(s.root.Join(rel)); err == nil {
			return sha256.Sum256(content)
		}
	}
	return sum
}

func (s *treeState) fingerprint() string {
	sum := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(s.stamps)) {
		fmt.Fprintf(sum, "%s\x00%v\x00", rel, s.stamps[rel])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// changesUntil lists the files that a later scan finds added, removed or changed. s must have hashed its recent files.
func (s *treeState) changesUntil(now *treeState) []fspath.Rel {
	var changed []fspath.Rel
	for rel, stamp := range s.stamps {
		if now.stamps[rel] != stamp || s.isRecent(rel) && now.hash(rel) != s.hashes[rel] {
			changed = append(changed, rel)
		}
	}
	for rel := range now.stamps {
		if _, existed := s.stamps[rel]; !existed {
			changed = append(changed, rel)
		}
	}
	return changed
}
