package osutil

import (
	"io/fs"
	"os"

	"shadowlens/internal/base/fspath"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks until either is written. If it fails, it leaves no file.
func clone(source *os.File, to fspath.Abs, _ fs.FileMode) error {
	return unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to.OS(), 0)
}
