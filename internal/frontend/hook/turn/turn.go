// Package turn remembers, in the runtime directory, how an agent's workspaces stood when its turn began.
// Any number of processes may use one turn at once.
package turn

import (
	"bytes"
	"context"
	"encoding/json"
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

const lockRetry = 5 * time.Millisecond

// Turn is the current turn of one session.
type Turn struct {
	settings config.Config
	files    project.FileTypes
	// store holds packs and sessions, which holds dir.
	store, packs, sessions, dir fspath.Abs
}

// Open returns a session's turn, which is empty if none has begun. The settings are those of the environment.
func Open(runtimeDir fspath.Abs, session string, settings config.Config, files project.FileTypes) (*Turn, error) {
	private, err := rundir.Ensure(runtimeDir)
	if err != nil {
		return nil, err
	}
	t := &Turn{settings: settings, files: files, store: private.Child("turns")}
	t.packs = t.store.Child("packs")
	t.sessions = t.store.Child("sessions")
	t.dir = t.sessions.Child(digest(session))
	return t, errors.Join(os.MkdirAll(t.packs.OS(), 0o700), os.MkdirAll(t.sessions.OS(), 0o700))
}

// Reset forgets the turn.
func (t *Turn) Reset(ctx context.Context) error {
	lock := t.lock()
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", t.store, err)
	}
	return os.RemoveAll(t.dir.OS())
}

// Claim reports whether this is the turn's first claim of that key.
func (t *Turn) Claim(ctx context.Context, key string) (bool, error) {
	err := t.share(ctx, func() error { return osutil.CreateAtomic(t.path("claim-", key), nil, 0o600) })
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

// Claimed reports whether the key has been claimed in this turn.
func (t *Turn) Claimed(key string) bool {
	_, err := os.Stat(t.path("claim-", key).OS())
	return err == nil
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
	encoded, err := json.Marshal(version)
	if err != nil {
		return err
	}
	return t.share(ctx, func() error { return osutil.WriteAtomic(t.path("file-", path.OS()), encoded, 0o600) })
}

// Kept returns what Keep was last given for a file.
func (t *Turn) Kept(path fspath.Abs) (version Version, ok bool) {
	encoded, err := osutil.ReadFile(t.path("file-", path.OS()))
	ok = err == nil && json.Unmarshal(encoded, &version) == nil
	return version, ok
}

// Drop undoes Keep.
func (t *Turn) Drop(path fspath.Abs) {
	_ = os.Remove(t.path("file-", path.OS()).OS()) // it goes with the turn at the latest
}

func (t *Turn) path(kind, key string) fspath.Abs { return t.dir.Child(kind + digest(key)) }

// lock is held exclusively to remove things, and shared to add or read them.
func (t *Turn) lock() *flock.Flock { return flock.New(t.store.OS(), flock.SetFlag(os.O_RDONLY)) }

func (t *Turn) share(ctx context.Context, work func() error) error {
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
