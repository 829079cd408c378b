// Package osutil is how the rest of the program asks the operating system about files.
// Only this package and proc make system calls of their own.
package osutil

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// IsMissing reports whether err says that nothing is at a path, which is also so when a file stands where a directory should.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsNameTooLong reports whether err says that the file system cannot hold a path.
func IsNameTooLong(err error) bool { return errors.Is(err, syscall.ENAMETOOLONG) }

// Exists reports whether anything is at the path. A dangling symlink counts.
func Exists(path fspath.Abs) bool {
	_, err := os.Lstat(path.OS())
	return err == nil
}

// IsDir reports whether the path leads to a directory.
func IsDir(path fspath.Abs) bool {
	info, err := os.Stat(path.OS())
	return err == nil && info.IsDir()
}

// EvalSymlinks returns the real path of something that exists.
func EvalSymlinks(path fspath.Abs) (fspath.Abs, error) {
	resolved, err := filepath.EvalSymlinks(path.OS())
	return fspath.FromOS(resolved), err
}

// RealPath resolves the symlinks in as much of a path as exists.
func RealPath(path fspath.Abs) fspath.Abs {
	if resolved, err := EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := path.Dir(); parent != path {
		return RealPath(parent).Child(path.Base())
	}
	return path
}
