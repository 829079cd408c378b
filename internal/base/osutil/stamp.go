package osutil

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"shadowlens/internal/base/fspath"
)

// SettleTime exceeds the coarsest timestamps of common file systems.
// A file that is younger than this could change again without changing its stamp.
const SettleTime = 2500 * time.Millisecond

// Stamp is the program's one rule for whether a file has changed.
//
// Different stamps mean that the file may have changed.
// Equal stamps prove that it has not, provided that the first had settled when the file was read: see SettledAt.
// The zero value stands for a file that does not exist.
type Stamp struct {
	Size  int64
	Inode uint64
	// Perm holds the permission bits.
	Perm fs.FileMode
	// Modified and Changed are the mtime and the ctime, in nanoseconds.
	Modified, Changed int64
}

// Stat returns the stamp of what a path leads to.
func Stat(path fspath.Abs) (Stamp, error) { return stampOf(path, unix.Stat) }

// Lstat returns the stamp of the path itself, which may be a symlink.
func Lstat(path fspath.Abs) (Stamp, error) { return stampOf(path, unix.Lstat) }

// LstatIn is Lstat for an entry of an open directory. It spares the system the walk along the path.
func LstatIn(dir *os.File, name string) (Stamp, error) {
	return stampOf(fspath.Abs(name), func(name string, found *unix.Stat_t) error {
		return unix.Fstatat(int(dir.Fd()), name, found, unix.AT_SYMLINK_NOFOLLOW)
	})
}

func stampOf(path fspath.Abs, stat func(string, *unix.Stat_t) error) (Stamp, error) {
	var found unix.Stat_t
	if err := stat(path.OS(), &found); err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path.OS(), Err: err}
	}
	return Stamp{
		Size:     found.Size,
		Inode:    found.Ino,
		Perm:     fs.FileMode(found.Mode).Perm(),
		Modified: found.Mtim.Nano(),
		Changed:  found.Ctim.Nano(),
	}, nil
}

// SettledAt reports whether any write after that moment is sure to give the file another stamp.
// It goes by the ctime, which no program can set back.
func (s Stamp) SettledAt(moment time.Time) bool {
	return s.Changed < moment.Add(-SettleTime).UnixNano()
}
