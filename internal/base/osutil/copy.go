package osutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"shadowlens/internal/base/fspath"
)

// OpenNoFollow opens a file for reading. It refuses a symlink, and does not hang on a FIFO.
func OpenNoFollow(path fspath.Abs) (*os.File, error) {
	return openUnpolled(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

// Copier copies files. It clones them, which copies no data, until the file system first refuses.
// The zero value is ready, and is safe for concurrent use.
type Copier struct{ cannotClone atomic.Bool }

// Copy makes a new file from an open regular one, with the size, permissions and modification time in info.
func (c *Copier) Copy(source *os.File, info fs.FileInfo, to fspath.Abs) error {
	if c.cannotClone.Load() || clone(source, to, info.Mode()) != nil {
		c.cannotClone.Store(true)
		target, err := createNew(to, info.Mode())
		if err != nil {
			return err
		}
		_, err = io.Copy(target, io.LimitReader(source, info.Size()))
		if err := errors.Join(err, target.Close()); err != nil {
			return err
		}
	}
	return os.Chtimes(to.OS(), time.Time{}, info.ModTime())
}

func createNew(path fspath.Abs, mode fs.FileMode) (*os.File, error) {
	return openUnpolled(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
}

// openUnpolled saves the system calls with which os.OpenFile tries to make each file pollable.
func openUnpolled(path fspath.Abs, flags int, mode fs.FileMode) (*os.File, error) {
	for {
		fd, err := unix.Open(path.OS(), flags|unix.O_CLOEXEC, uint32(mode.Perm()))
		if err == nil {
			return os.NewFile(uintptr(fd), path.OS()), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path.OS(), Err: err}
		}
	}
}
