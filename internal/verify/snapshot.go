package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/suite"
	"shadowlens/internal/trust"
)

// A snapshot keeps the content of files within these bounds, and only the stamps of the rest.
const (
	maxKeptFileBytes = 8 << 20
	maxKeptBytes     = 256 << 20
	maxKeptFiles     = 20_000
)

// Snapshot holds every file that may bear on a project's tests, at one moment. Its Start keeps their contents.
type Snapshot struct {
	Taken time.Time
	Files map[fspath.Rel]keptFile
}

type keptFile struct {
	Stamp osutil.Stamp
	// Hash is zero if the content was not kept.
	Hash suite.Hash
}

func (f keptFile) hasContent() bool { return f.Hash != suite.Hash{} }

func (f keptFile) isExecutable() bool { return osutil.IsExecutable(f.Stamp.Perm) }

// identity is equal for two versions of a file that no test could tell apart.
func (f keptFile) identity() string {
	if f.hasContent() {
		return fmt.Sprint(f.Hash, f.isExecutable())
	}
	return fmt.Sprint(f.Stamp)
}

// Take returns the files as they are now. It reads only those that have changed since the project's newest start.
func (s *Start) Take(ctx context.Context) (*Snapshot, error) {
	tree, err := scanTree(ctx, s.root, nil)
	if err != nil {
		return nil, err
	}
	settings, _ := config.FromEnviron(s.environ) // a run reports a fault in the settings
	opened, _ := project.Open(s.root, settings, project.FileTypes{})
	known := s.newest()
	taken := &Snapshot{Taken: tree.scanned, Files: map[fspath.Rel]keptFile{}}
	var keptBytes int64
	var keptFiles int
	for _, rel := range sourcesFirst(tree.stamps) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		file := keptFile{Stamp: tree.stamps[rel]}
		fits := file.Stamp.Size <= min(maxKeptFileBytes, maxKeptBytes-keptBytes) && keptFiles < maxKeptFiles
		if earlier := known.Files[rel]; earlier.Stamp == file.Stamp && earlier.hasContent() && file.Stamp.SettledAt(known.Taken) {
			file = earlier
		} else if fits && !opened.Config.IsSecret(rel.Base()) {
			if file.Hash, err = s.keepFile(rel); err != nil {
				return nil, err
			}
		}
		if file.hasContent() {
			keptBytes += file.Stamp.Size
			keptFiles++
		}
		taken.Files[rel] = file
	}
	return taken, nil
}

// sourcesFirst orders files by their claim on the bounds: sources, and then the shallowest.
func sourcesFirst(stamps map[fspath.Rel]osutil.Stamp) []fspath.Rel {
	rank := func(rel fspath.Rel) int {
		if isSource(rel) {
			return -1
		}
		return strings.Count(string(rel), "/")
	}
	return slices.SortedFunc(maps.Keys(stamps), func(a, b fspath.Rel) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}

// keepFile returns zero for a link, and for a file that cannot be read.
func (s *Start) keepFile(rel fspath.Rel) (suite.Hash, error) {
	content, _, err := osutil.ReadNoFollow(s.root.Join(rel), maxKeptFileBytes)
	if err != nil || len(content) > maxKeptFileBytes {
		return suite.Hash{}, nil //nolint:nilerr // a change to such a file is reported as unknown
	}
	return s.keepContent(content)
}

func (s *Start) keepContent(content []byte) (suite.Hash, error) {
	hash := sha256.Sum256(content)
	if kept, _ := osutil.Stat(s.contentFile(hash)); kept.Size == int64(len(content)) && kept != (osutil.Stamp{}) {
		return hash, nil
	}
	return hash, os.WriteFile(s.contentFile(hash).OS(), content, 0o600) // whoever reads it checks the hash
}

// Undo returns a snapshot as it was before some changes to the root.
func (s *Start) Undo(now *Snapshot, changes []patch.Change) (*Snapshot, error) {
	before := &Snapshot{Taken: now.Taken, Files: maps.Clone(now.Files)}
	for _, change := range changes {
		delete(before.Files, change.NewPath)
	}
	for _, change := range changes {
		if change.OldPath == "" {
			continue
		}
		hash, err := s.keepContent(change.Old)
		if err != nil {
			return nil, err
		}
		file := keptFile{Hash: hash}
		if change.OldExecutable {
			file.Stamp.Perm = 0o700
		}
		before.Files[change.OldPath] = file
	}
	return before, nil
}

// Changed returns the files in which two snapshots differ, sorted. Another worktree that lies in the project is no part of it.
func (s *Start) Changed(before, now *Snapshot) []fspath.Rel {
	all := lists.Union(slices.Collect(maps.Keys(before.Files)), slices.Collect(maps.Keys(now.Files)))
	return slices.DeleteFunc(all, func(rel fspath.Rel) bool {
		old, current := before.Files[rel], now.Files[rel]
		isUntouched := old.Stamp == current.Stamp && old.hasContent() != current.hasContent() && old.Stamp != osutil.Stamp{}
		return isUntouched || old.identity() == current.identity() || s.isInAnotherWorktree(rel)
	})
}

func (s *Start) isInAnotherWorktree(file fspath.Rel) bool {
	top, inRepository := project.RepositoryTop(s.root.Join(file).Dir())
	return inRepository && !top.Contains(s.root) && trust.RepositoryOf(s.environ, top) != top
}

// reversal returns what a run in dir needs to undo the changes there, which lacks the new contents.
// It also names the changed files whose earlier content is unknown.
func (s *Start) reversal(dir fspath.Abs, before, now *Snapshot) (changes []patch.Change, unknown []fspath.Rel) {
	for _, rel := range s.Changed(before, now) {
		inDir, inside := dir.Rel(s.root.Join(rel))
		if !inside {
			continue
		}
		var change patch.Change
		if _, exists := now.Files[rel]; exists {
			change.NewPath = inDir
		}
		if old, existed := before.Files[rel]; existed {
			content, err := osutil.ReadFile(s.contentFile(old.Hash))
			if err != nil || sha256.Sum256(content) != old.Hash {
				unknown = append(unknown, inDir)
				continue
			}
			change.OldPath = inDir
			change.Old = content
			change.OldExecutable = old.isExecutable()
		}
		changes = append(changes, change)
	}
	return changes, unknown
}

// digest is equal for snapshots that do not differ.
func (s *Snapshot) digest() string {
	sum := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(s.Files)) {
		fmt.Fprintf(sum, "%s\x00%s\x00", rel, s.Files[rel].identity())
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
