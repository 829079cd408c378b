// Package osutil is how the rest of the program asks the operating system about files.
// Only this package and proc make system calls of their own.
package osutil

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"shadowlens/internal/base/fspath"
)

// maxReadBytes bounds a file for which the caller names no limit, such as a configuration file.
const maxReadBytes = 64 << 20

// ErrNotRegular is the cause of a refusal to read a directory, a FIFO or a device.
var ErrNotRegular = errors.New("not a regular file")

// ReadFile reads a regular file of a sane size. Unlike os.ReadFile, it cannot hang on a FIFO or a device.
func ReadFile(path fspath.Abs) ([]byte, error) {
	content, _, err := ReadUpTo(path, maxReadBytes)
	if err == nil && len(content) > maxReadBytes {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxReadBytes)
	}
	return content, err
}

// ReadUpTo reads a regular file and its mode. It reads at most limit+1 bytes, so the caller can tell that there is more.
func ReadUpTo(path fspath.Abs, limit int64) ([]byte, fs.FileMode, error) {
	return readRegular(path, 0, limit)
}

// ReadNoFollow is ReadUpTo for a file that must not be a symlink itself.
func ReadNoFollow(path fspath.Abs, limit int64) ([]byte, fs.FileMode, error) {
	return readRegular(path, syscall.O_NOFOLLOW, limit)
}

func readRegular(path fspath.Abs, flags int, limit int64) ([]byte, fs.FileMode, error) {
	file, err := os.OpenFile(path.OS(), os.O_RDONLY|syscall.O_NONBLOCK|flags, 0)
	if IsMissing(err) {
		return nil, 0, &fs.PathError{Op: "open", Path: path.OS(), Err: fs.ErrNotExist}
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, &fs.PathError{Op: "read", Path: path.OS(), Err: ErrNotRegular}
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	return content, info.Mode(), err
}
