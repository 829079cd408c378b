package replica

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks until either is written. If it fails, it leaves no file.
func clone(source *os.File, to string, _ fs.FileMode) error {
	return unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, to, 0)
}
