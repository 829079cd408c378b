package replica

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
)

const (
	// slotsPerWorkspace is how many runs of one workspace can have a kept replica at once. Any more wait.
	slotsPerWorkspace = 3
	lockRetry         = 20 * time.Millisecond
	// cacheTag tells backup programs, and our own scan for changes, to pass over a directory.
	cacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n"
)

// A slot is the directory of one kept replica. Whoever holds its lock may change it.
//
// The lock of the directory above is held while a slot is made and locked, and while an empty one is removed.
// So nobody can lock a slot that has gone.
type slot struct {
	dir      fspath.Abs
	lock     *flock.Flock
	manifest *manifest
	usage    usage
}

func (s *slot) files() fspath.Abs { return s.dir.Child("files") }

func (s *slot) bytecode() fspath.Abs { return s.dir.Child("bytecode") }

// takeSlot returns the first free slot of a workspace, and waits for one if need be.
func takeSlot(ctx context.Context, cache, workspace fspath.Abs, confined bool) (*slot, error) {
	if cache == "" {
		return nil, config.ErrNoCacheDir
	}
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace)))
	if confined {
		name += "-confined"
	}
	s, err := waitForSlot(ctx, cache, name)
	if err == nil {
		if err = s.open(workspace); err != nil {
			err = errors.Join(err, s.lock.Close())
		}
	}
	if err != nil && ctx.Err() == nil {
		return nil, config.CacheDirError(cache, err)
	}
	return s, err
}

func waitForSlot(ctx context.Context, cache fspath.Abs, name string) (*slot, error) {
	parent, err := rundir.EnsurePrivate(cache.Child("replicas"))
	if err != nil {
		return nil, err
	}
	if !has(parent, "CACHEDIR.TAG") {
		if err := os.WriteFile(parent.Child("CACHEDIR.TAG").OS(), []byte(cacheTag), 0o600); err != nil {
			return nil, err
		}
	}
	for {
		for n := range slotsPerWorkspace {
			if s, err := trySlot(parent.Child(fmt.Sprintf("%s-%d", name, n))); s != nil || err != nil {
				return s, err
			}
		}
		if err := clock.Sleep(ctx, lockRetry); err != nil {
			return nil, err
		}
	}
}

// trySlot makes a slot if need be, and locks it. It returns nil for one that is taken.
func trySlot(dir fspath.Abs) (*slot, error) {
	guard := osutil.DirLock(dir.Dir())
	if err := guard.Lock(); err != nil {
		return nil, err
	}
	defer guard.Close()

	if info, err := os.Lstat(dir.OS()); err != nil || !info.IsDir() {
		if err := errors.Join(osutil.RemoveAll(dir), os.Mkdir(dir.OS(), 0o700)); err != nil {
			return nil, err
		}
	}
	lock := osutil.DirLock(dir)
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	return &slot{dir: dir, lock: lock}, nil
}

// open starts afresh unless the slot has a sound manifest.
func (s *slot) open(workspace fspath.Abs) error {
	var sound bool
	s.manifest, sound = loadManifest(s.dir.Child("manifest"))
	s.usage = readUsage(s.dir)
	hasBytecodeDir := osutil.IsDir(s.bytecode()) && osutil.RealPath(s.bytecode()) == s.bytecode()
	if !sound || s.usage.Workspace != workspace || !hasBytecodeDir {
		if err := errors.Join(s.empty(), os.Mkdir(s.bytecode().OS(), 0o700)); err != nil {
			return err
		}
		s.usage = usage{Workspace: workspace}
	}
	s.usage.Used = time.Now()
	return s.usage.save(s.dir)
}

func (s *slot) empty() error {
	entries, err := os.ReadDir(s.dir.OS())
	for _, found := range entries {
		err = errors.Join(err, osutil.RemoveAll(s.dir.Child(found.Name())))
	}
	return err
}

// release saves what is known of the slot, prunes the others, and unlocks it.
func (s *slot) release() error {
	return errors.Join(s.manifest.save(), s.measure(), prune(s.dir.Dir(), maxKeptBytes), s.lock.Close())
}

// remove deletes the slot, and unlocks it.
func (s *slot) remove() error {
	defer s.lock.Close()
	if err := s.empty(); err != nil {
		return err
	}
	guard := osutil.DirLock(s.dir.Dir())
	if err := guard.Lock(); err != nil {
		return err
	}
	defer guard.Close()
	return os.Remove(s.dir.OS())
}
