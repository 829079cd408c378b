package osutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"shadowlens/internal/base/fspath"
)

// WriteAtomic creates or replaces a file, so that readers see all of the new content or none of it.
func WriteAtomic(path fspath.Abs, content []byte, perm fs.FileMode) error {
	return writeThen(os.Rename, path, content, perm)
}

// CreateAtomic is WriteAtomic for a file that must be new. Its error is fs.ErrExist if something is at the path.
func CreateAtomic(path fspath.Abs, content []byte, perm fs.FileMode) error {
	return writeThen(os.Link, path, content, perm)
}

func writeThen(publish func(from, to string) error, path fspath.Abs, content []byte, perm fs.FileMode) error {
	temporary, err := os.CreateTemp(path.Dir().OS(), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())

	_, err = temporary.Write(content)
	if err := errors.Join(err, temporary.Chmod(perm), temporary.Close()); err != nil {
		return err
	}
	return publish(temporary.Name(), path.OS())
}

// WriteExecutable writes a private script that can be run at once.
// A child that was forked meanwhile would hold the file open for writing, and the system would refuse to run it.
func WriteExecutable(path fspath.Abs, content []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path.OS(), content, 0o700)
}

// RemoveAll is os.RemoveAll that also removes read-only directories, which build tools leave behind.
func RemoveAll(dir fspath.Abs) error {
	if os.RemoveAll(dir.OS()) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir.OS(), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second attempt reports what still stands in the way
		}
		return nil
	})
	return os.RemoveAll(dir.OS())
}
