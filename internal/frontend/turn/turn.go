// Package turn remembers, in the runtime directory, how an agent's workspaces stood when its turn began.
// That start moves only once a stop has judged what changed since. Any number of processes may use one turn at once.
// For editors it also keeps how each turn ended.
package turn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

const (
	// storePath is the directory, in the runtime directory, that holds all of this package's files.
	// Its last part changes with their format, and with what a scan takes in. A start that lacks a kind of file would make
	// each such file look new, and a build that prunes another's store would remove packs that are still needed.
	storePath = "turns/v2"
	lockRetry = 5 * time.Millisecond
)

// The kinds of file in a session's directory. A name is a kind and the digest of a key.
const (
	// startKind is a root as the turn's start has it.
	startKind = "root-"
	// standbyKind is the same, for a root that only an earlier turn has used. It is not compared.
	standbyKind = "standby-"
	// judgedKind is a root as a stop has judged it, which is to become its start.
	judgedKind = "judged-"
	// namedKind holds the path of a root in which the session has worked.
	namedKind = "named-"
	claimKind = "claim-"
	keptKind  = "file-"
	noteKind  = "note-"
)

// Options configure Open.
type Options struct {
	RuntimeDir fspath.Abs
	// Session is the client's id for the session, and Client its name.
	Session, Client string
	// Settings are those of the environment.
	Settings config.Config
	Files    project.FileTypes
	Environ  []string
}

// Turn is the current turn of one session.
type Turn struct {
	options Options
	// store holds the three directories that all sessions share.
	store, packs, endings, sessions fspath.Abs
	// dir is this session's directory in sessions.
	dir fspath.Abs
	// scanners is nil unless the process compares again and again.
	scanners scanners
}

// Open returns a session's turn, which is empty if none has begun.
func Open(options Options) (*Turn, error) {
	private, err := rundir.Ensure(options.RuntimeDir)
	if err != nil {
		return nil, err
	}
	t := &Turn{options: options, store: private.Join(storePath)}
	t.packs = t.store.Child("packs")
	t.endings = t.store.Child("endings")
	t.sessions = t.store.Child("sessions")
	t.dir = t.sessionDir(options.Session)
	for _, dir := range []fspath.Abs{t.packs, t.endings, t.sessions} {
		err = errors.Join(err, os.MkdirAll(dir.OS(), 0o700))
	}
	return t, err
}

// Claim reports whether this is the turn's first claim of that key.
func (t *Turn) Claim(ctx context.Context, key string) (bool, error) {
	err := t.withLock(ctx, func() error { return osutil.CreateAtomic(t.path(claimKind, key), nil, 0o600) })
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

// Version is a file at one moment.
type Version struct {
	Exists     bool   `json:"exists"`
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Equal reports whether both are absent, or have the same content.
func (v Version) Equal(other Version) bool {
	return v.Exists == other.Exists && bytes.Equal(v.Content, other.Content)
}

// Keep remembers a file as it is before an edit, in place of any earlier version.
func (t *Turn) Keep(ctx context.Context, path fspath.Abs, version Version) error {
	return t.withLock(ctx, func() error { return writeJSON(t.path(keptKind, path.OS()), version) })
}

// Kept returns what Keep was last given for a file.
func (t *Turn) Kept(path fspath.Abs) (version Version, ok bool) {
	ok = readJSON(t.path(keptKind, path.OS()), &version)
	return version, ok
}

// Drop undoes Keep.
func (t *Turn) Drop(path fspath.Abs) {
	_ = os.Remove(t.path(keptKind, path.OS()).OS()) // it goes with the turn at the latest
}

func (t *Turn) sessionDir(id string) fspath.Abs { return t.sessions.Child(digest(id)) }

func (t *Turn) path(kind, key string) fspath.Abs { return t.dir.Child(kind + digest(key)) }

func (t *Turn) remove(kinds ...string) (err error) {
	for _, file := range list(t.dir, kinds...) {
		err = errors.Join(err, os.RemoveAll(file.OS()))
	}
	return err
}

// forgetEvents removes what the events of one turn have left for each other.
func (t *Turn) forgetEvents() error { return t.remove(claimKind, keptKind, noteKind) }

// lock is held exclusively to remove packs and sessions, and shared for all else.
func (t *Turn) lock() *flock.Flock { return osutil.DirLock(t.store) }

// withLock does some work under the shared lock, once the session's directory exists.
func (t *Turn) withLock(ctx context.Context, work func() error) error {
	lock := t.lock()
	defer lock.Close()
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", t.store, err)
	}
	if err := os.MkdirAll(t.dir.OS(), 0o700); err != nil {
		return err
	}
	return work()
}
