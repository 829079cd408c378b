package osutil

import (
	"errors"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"shadowlens/internal/base/fspath"
)

// ErrTooManyLinks is the system's error for a loop of symlinks.
var ErrTooManyLinks error = syscall.ELOOP

// IsExecutable reports whether the owner's execute bit is set, which is all that git records of a mode.
func IsExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// CanExecute reports whether this process may run the file.
func CanExecute(path fspath.Abs) bool { return unix.Access(path.OS(), unix.X_OK) == nil }

// IsReadOnly reports whether err says that a file system, a sandbox or the permissions forbid a write.
func IsReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// LinkCount returns the number of hard links to a file.
func LinkCount(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return uint64(stat.Nlink) //nolint:unconvert // the field is narrower on some platforms
	}
	return 1
}

// IsOwnedBy reports whether the file belongs to the user with that id.
func IsOwnedBy(info fs.FileInfo, user int) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == user
}
