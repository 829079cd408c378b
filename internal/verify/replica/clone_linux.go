package replica

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks until either is written. If it fails, it leaves no file.
func clone(source *os.File, to string, mode fs.FileMode) error {
	target, err := open(to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(int(target.Fd()), int(source.Fd())), target.Close()); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}
