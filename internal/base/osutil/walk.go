package osutil

import (
	"io/fs"
	"iter"
	"os"

	"golang.org/x/sys/unix"

	"shadowlens/internal/base/fspath"
)

// WalkUpTo yields at most limit entries under a directory, the shallowest first. It follows no link inside the directory.
func WalkUpTo(dir fspath.Abs, limit int) iter.Seq2[fspath.Abs, fs.DirEntry] {
	return func(yield func(fspath.Abs, fs.DirEntry) bool) {
		left := limit
		for queue := []fspath.Abs{dir}; len(queue) > 0; queue = queue[1:] {
			for _, entry := range ListUpTo(queue[0], left) {
				left--
				path := queue[0].Child(entry.Name())
				if !yield(path, entry) {
					return
				}
				if entry.IsDir() {
					queue = append(queue, path)
				}
			}
		}
	}
}

// ListUpTo returns at most limit entries of a directory, in the file system's order, and does not read the rest.
// It returns none for what it cannot list.
func ListUpTo(dir fspath.Abs, limit int) []fs.DirEntry {
	if limit <= 0 {
		return nil
	}
	file, err := OpenDir(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(limit)
	return entries
}

// OpenDir fails on anything but a directory, so it never waits on a FIFO.
func OpenDir(dir fspath.Abs) (*os.File, error) {
	return os.OpenFile(dir.OS(), os.O_RDONLY|unix.O_DIRECTORY, 0)
}

// Glob returns the paths, from dir, that match a pattern. Unlike filepath.Glob, it takes no character of dir for a wildcard.
// A malformed pattern matches nothing.
func Glob(dir fspath.Abs, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir.OS()), pattern)
	return names
}
