// Package rundir keeps the runtime directory private to its user, and free of what dead processes left in it.
package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Ensure creates the runtime directory if need be, checks that only its user can enter it, and returns its real path.
func Ensure(dir fspath.Abs) (fspath.Abs, error) {
	resolved, err := EnsurePrivate(dir)
	if err != nil {
		return "", fmt.Errorf("the runtime directory %s cannot be used: %w; set SHADOWLENS_RUNTIME_DIR to another", dir, err)
	}
	return resolved, nil
}

// EnsurePrivate is Ensure for any other directory. Its error does not name the directory.
func EnsurePrivate(dir fspath.Abs) (fspath.Abs, error) { return ensure(dir, os.Geteuid()) }

func ensure(dir fspath.Abs, user int) (fspath.Abs, error) {
	if err := os.MkdirAll(dir.OS(), 0o700); err != nil {
		return "", err
	}
	resolved, err := osutil.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	// Whoever owns a symlink decides where it leads, so both ends must be ours.
	for _, path := range []string{dir.OS(), resolved.OS()} {
		info, err := os.Lstat(path)
		if err != nil {
			return "", err
		}
		if !osutil.IsOwnedBy(info, user) {
			return "", errors.New("it belongs to another user")
		}
		if info.Mode()&fs.ModeSticky != 0 {
			return "", errors.New("it is shared with other users")
		}
		if info.IsDir() && info.Mode().Perm() != 0o700 {
			if err := os.Chmod(path, 0o700); err != nil {
				return "", err
			}
		}
	}
	return resolved, nil
}
