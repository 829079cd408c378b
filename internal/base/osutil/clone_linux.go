package osutil

import (
	"errors"
	"io/fs"
	"os"

	"shadowlens/internal/base/fspath"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks until either is written. If it fails, it leaves no file.
func clone(source *os.File, to fspath.Abs, mode fs.FileMode) error {
	target, err := createNew(to, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(int(target.Fd()), int(source.Fd())), target.Close()); err != nil {
		return errors.Join(err, os.Remove(to.OS()))
	}
	return nil
}
