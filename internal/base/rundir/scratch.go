package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const scratchParent = "scratch"

// Scratch is a directory that lives no longer than its process: if that dies, the next Sweep removes it.
type Scratch struct {
	// Dir is empty at first.
	Dir  fspath.Abs
	lock *flock.Flock
}

// NewScratch makes a scratch directory in the runtime directory. The name starts with kind.
func NewScratch(runtimeDir fspath.Abs, kind string) (*Scratch, error) {
	runtimeDir, err := Ensure(runtimeDir)
	if err != nil {
		return nil, err
	}
	parent := runtimeDir.Child(scratchParent)
	if err := os.MkdirAll(parent.OS(), 0o700); err != nil {
		return nil, err
	}
	// A sweep holds this lock exclusively, so it never meets a directory that is made but not yet claimed.
	guard := osutil.DirLock(parent)
	if err := guard.RLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", parent, err)
	}
	defer guard.Close()

	made, err := os.MkdirTemp(parent.OS(), kind+"-")
	if err != nil {
		return nil, err
	}
	dir := fspath.FromOS(made)
	scratch := &Scratch{Dir: dir, lock: osutil.DirLock(dir)}
	if err := scratch.lock.Lock(); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", dir, err), os.Remove(made))
	}
	return scratch, nil
}

// Writable returns the runtime directory or, if that is read-only, the spare one. Any other fault is left for its user to report.
func Writable(runtimeDir, spare fspath.Abs) fspath.Abs {
	// A sandbox can refuse a write that the permissions allow, so only an attempt tells.
	probe, err := NewScratch(runtimeDir, "probe")
	if osutil.IsReadOnly(err) {
		return spare
	}
	if err == nil {
		_ = probe.Remove() // the next sweep takes it
	}
	return runtimeDir
}

// Remove deletes the directory.
func (s *Scratch) Remove() error {
	return errors.Join(osutil.RemoveAll(s.Dir), s.lock.Close())
}

// Sweep removes the scratch directories whose processes have died.
func Sweep(runtimeDir fspath.Abs) error {
	runtimeDir, err := Ensure(runtimeDir)
	if err != nil {
		return err
	}
	orphans, err := claimOrphans(runtimeDir.Child(scratchParent))
	for _, orphan := range orphans {
		err = errors.Join(err, orphan.Remove())
	}
	return err
}

func claimOrphans(parent fspath.Abs) ([]*Scratch, error) {
	guard := osutil.DirLock(parent)
	if err := guard.Lock(); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("lock %s: %w", parent, err)
	}
	defer guard.Close()

	entries, err := os.ReadDir(parent.OS())
	var orphans []*Scratch
	for _, entry := range entries {
		dir := parent.Child(entry.Name())
		lock := osutil.DirLock(dir)
		if free, _ := lock.TryLock(); free {
			orphans = append(orphans, &Scratch{Dir: dir, lock: lock})
		}
	}
	return orphans, err
}
