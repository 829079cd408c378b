package osutil

import (
	"io"
	"os"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"shadowlens/internal/base/fspath"
)

// Own makes this process the owner of a file, until it ends or closes any descriptor of that file.
// Unlike an id that is written down, the lock behind this is never stale, and holds across process namespaces.
func Own(path fspath.Abs) (io.Closer, error) {
	file, err := os.OpenFile(path.OS(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		_ = file.Close()
		return nil, &os.PathError{Op: "lock", Path: path.OS(), Err: err}
	}
	return file, nil
}

// Owner returns the id of the other process that owns a file. It is 0 if there is none, or if this process cannot see it.
func Owner(path fspath.Abs) int {
	file, err := os.Open(path.OS())
	if err != nil {
		return 0
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0
	}
	return max(0, int(lock.Pid))
}

// DirLock returns an advisory lock on a directory that exists. Unlike a lock file, it leaves nothing behind.
func DirLock(dir fspath.Abs) *flock.Flock { return flock.New(dir.OS(), flock.SetFlag(os.O_RDONLY)) }
