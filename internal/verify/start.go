package verify

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/suite"
)

const (
	// startSuffix and verdictSuffix hold the format's version, so that a file of another is never read.
	startSuffix   = ".start1"
	verdictSuffix = ".verdict1"
	// startsKeptFor is how long the files of an idle session stay.
	startsKeptFor = 48 * time.Hour
	// contentGrace protects the contents of a snapshot that is about to be saved.
	contentGrace = time.Hour
)

// Start keeps, in the cache, the snapshot with which the tests of one session's turn in one project are compared.
// A turn's own record holds only what the checkers read, and a template or a data file can break a test too.
type Start struct {
	environ []string
	root    fspath.Abs
	session string
	// dir is shared by the project's sessions.
	dir fspath.Abs
}

// savedStart is the content of a start's file.
type savedStart struct {
	Snapshot
	// JudgedAt is when a stop had the tests' verdict on all changes. It is zero once the agent is known to have gone on.
	JudgedAt time.Time
}

// OpenStart returns the start of a session in a real directory. It may hold no snapshot yet.
func OpenStart(environ []string, root fspath.Abs, session string) (*Start, error) {
	cache := config.CacheDir(environ)
	if cache == "" {
		return nil, config.ErrNoCacheDir
	}
	s := &Start{environ: environ, root: root, session: session}
	parent, err := rundir.EnsurePrivate(cache.Child("starts"))
	if err == nil {
		s.dir = parent.Child(shortHash(root.OS()))
		err = os.MkdirAll(s.contents().OS(), 0o700)
	}
	if err != nil {
		return nil, config.CacheDirError(cache, err)
	}
	return s, nil
}

func shortHash(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (s *Start) file() fspath.Abs { return s.dir.Child(shortHash(s.session) + startSuffix) }

func (s *Start) contents() fspath.Abs { return s.dir.Child("contents") }

func (s *Start) contentFile(hash suite.Hash) fspath.Abs {
	return s.contents().Child(fmt.Sprintf("%x", hash))
}

// Load returns what Save was last given, or nil if that is missing or damaged. judgedAt is zero unless it was saved as judged.
func (s *Start) Load() (snapshot *Snapshot, judgedAt time.Time) {
	var saved savedStart
	if loadValue(s.file(), &saved) != nil {
		return nil, time.Time{}
	}
	return &saved.Snapshot, saved.JudgedAt
}

// Save moves the start to a snapshot.
func (s *Start) Save(snapshot *Snapshot, isJudged bool) error {
	saved := savedStart{Snapshot: *snapshot}
	if isJudged {
		saved.JudgedAt = time.Now()
	}
	return saveValue(s.file(), saved)
}

func loadValue[T any](file fspath.Abs, value *T) error {
	content, _, err := osutil.ReadUpTo(file, 1<<30)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(content)).Decode(value)
}

func saveValue[T any](file fspath.Abs, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return osutil.WriteAtomic(file, encoded.Bytes(), 0o600)
}

// newest returns the snapshot that any of the project's sessions saved last, or an empty one.
func (s *Start) newest() *Snapshot {
	var file fspath.Abs
	var least time.Duration
	for path, age := range ages(s.dir) {
		if path.Ext() == startSuffix && (file == "" || age < least) {
			file = path
			least = age
		}
	}
	var saved savedStart
	if loadValue(file, &saved) != nil {
		return &Snapshot{}
	}
	return &saved.Snapshot
}

// ages says how long ago each entry of a directory was written.
func ages(dir fspath.Abs) map[fspath.Abs]time.Duration {
	found := map[fspath.Abs]time.Duration{}
	entries, _ := os.ReadDir(dir.OS()) // another process may have pruned it
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			found[dir.Child(entry.Name())] = time.Since(info.ModTime())
		}
	}
	return found
}

// Prune removes idle projects and sessions, and the contents that no start has. It ignores errors, since the next call tries again.
func (s *Start) Prune() {
	for other, age := range ages(s.dir.Dir()) {
		if other != s.dir && age > startsKeptFor {
			_ = os.RemoveAll(other.OS())
		}
	}
	used := map[fspath.Abs]bool{}
	for file, age := range ages(s.dir) {
		var saved savedStart
		if age > startsKeptFor && file != s.contents() {
			_ = os.Remove(file.OS())
		} else if file.Ext() == startSuffix && loadValue(file, &saved) == nil {
			for _, kept := range saved.Files {
				used[s.contentFile(kept.Hash)] = true
			}
		}
	}
	for file, age := range ages(s.contents()) {
		if !used[file] && age > contentGrace {
			_ = os.Remove(file.OS())
		}
	}
}
