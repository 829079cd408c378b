package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/verify/replica"
)

const (
	// maxHashedBytes is the size above which a file is judged by its stamp alone.
	maxHashedBytes = 1 << 20
	// maxExcludedEntries is how far a directory that the project excludes is searched for source.
	maxExcludedEntries = 2000
)

var testDir = regexp.MustCompile(`(^|/)(tests?|test_?data|fixtures)/`)

// Fingerprint returns a text that changes when a file under root does, apart from excluded files, caches and
// well-known artefacts. It reads no file but the project's settings.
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
	// Settings that are refused exclude nothing, so the scan only sees more.
	opened, _ := project.Open(root, config.Default(), project.FileTypes{})
	s.scanDir(ctx, opened.Config, root)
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

func (s *treeState) scanDir(ctx context.Context, settings config.Config, dir fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // what we cannot read, the commands cannot either
	isCache := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "CACHEDIR.TAG" })
	if dir != s.root && (isCache || replica.ExcludesDir(config.Default(), s.root, dir, entries)) {
		return
	}
	for _, entry := range entries {
		path := dir.Child(entry.Name())
		rel, _ := s.root.Rel(path)
		switch {
		case ctx.Err() != nil:
			return
		case !entry.IsDir():
			if bearsOnRun(settings, rel) {
				s.stamp(rel, entry)
			}
		case replica.IsArtefactDir(path):
		case isExcluded(settings, rel) && !isExcluded(config.Default(), rel):
			s.scanExcluded(path)
		default:
			s.scanDir(ctx, settings, path)
		}
	}
}

func bearsOnRun(settings config.Config, file fspath.Rel) bool {
	if settings.ExcludesFile(string(file)) {
		return isSource(file)
	}
	// Among the tests, a log is as likely to be their input.
	return !replica.IsArtefact(file.Base()) || file.Ext() == ".log" && testDir.MatchString(string(file))
}

// isExcluded goes by a directory's path alone.
func isExcluded(settings config.Config, dir fspath.Rel) bool {
	return settings.ExcludesDir(string(dir), func(string) bool { return false })
}

// scanExcluded stamps the source near the top of a directory that the project excludes.
// That may be vast data, but also migrations or generated code, which commands in the real tree still run.
func (s *treeState) scanExcluded(dir fspath.Abs) {
	for path, entry := range osutil.WalkUpTo(dir, maxExcludedEntries) {
		if rel, _ := s.root.Rel(path); isSource(rel) {
			s.stamp(rel, entry)
		}
	}
}

func (s *treeState) stamp(rel fspath.Rel, entry fs.DirEntry) {
	path := s.root.Join(rel)
	var stamp osutil.Stamp
	switch {
	case entry.Type().IsRegular() || osutil.IsRegular(path):
		stamp, _ = osutil.Stat(path) // It follows a link, since it is the file behind it that a test reads.
	case entry.Type() == fs.ModeSymlink:
		stamp, _ = osutil.Lstat(path) // This changes when the link is pointed at another directory.
	}
	if stamp != (osutil.Stamp{}) {
		s.stamps[rel] = stamp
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
