package osutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"shadowlens/internal/base/fspath"
)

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

// IsRegular reports whether the path leads to a regular file.
func IsRegular(path fspath.Abs) bool {
	info, err := os.Stat(path.OS())
	return err == nil && info.Mode().IsRegular()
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
