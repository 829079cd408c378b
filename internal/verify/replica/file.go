package replica

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"shadowlens/internal/config"
)

// copyFile copies a regular file with its permissions and modification time.
func (b *builder) copyFile(from, to string) error {
	// The flags are for a file that became a link or a FIFO since it was listed.
	source, err := open(from, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if isOutOfReach(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if limit := int64(b.config.MaxWorkspaceCopyBytes); b.bytes.Add(info.Size()) > limit {
		return &config.LimitError{Subject: "the shadow copy", Key: "max_workspace_copy_bytes", Limit: limit}
	}
	if b.cannotClone.Load() || clone(source, to, info.Mode()) != nil {
		b.cannotClone.Store(true)
		target, err := open(to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, info.Mode())
		if err != nil {
			return err
		}
		_, err = io.Copy(target, io.LimitReader(source, info.Size()))
		if err := errors.Join(err, target.Close()); err != nil {
			return err
		}
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// open saves the system calls with which os.OpenFile tries to make each file pollable.
func open(path string, flags int, mode fs.FileMode) (*os.File, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, uint32(mode.Perm()))
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}
