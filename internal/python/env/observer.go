package env

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// settlingTime covers the coarsest timestamps in use: a file younger than this can change again and keep its own.
	settlingTime = 2 * time.Second
	// maxTextBytes bounds what is read of one file.
	maxTextBytes = 1 << 20
)

// observer reads the disk and notes what it saw, so that a few stats can later show that a new reading would be the same.
// Like Python's start-up, it treats what it cannot read as absent. Once filled it is only read, and so can be shared.
type observer struct {
	began time.Time
	// files holds nil for a path that was absent.
	files map[string]fs.FileInfo
	// directories holds whether each path was one, and where it led; what they contain was not looked at.
	directories map[string]fs.FileInfo
}

func newObserver() *observer {
	return &observer{began: time.Now(), files: map[string]fs.FileInfo{}, directories: map[string]fs.FileInfo{}}
}

func (o *observer) unchanged() bool {
	for path, before := range o.directories {
		if !sameFile(before, stat(path)) {
			return false
		}
	}
	for path, before := range o.files {
		now := stat(path)
		if !sameFile(before, now) {
			return false
		}
		if before != nil && (before.Size() != now.Size() || !before.ModTime().Equal(now.ModTime()) ||
			o.began.Sub(before.ModTime()).Abs() < settlingTime) {
			return false
		}
	}
	return true
}

// stat returns nil for a path that is absent.
func (o *observer) stat(path string) fs.FileInfo {
	if _, ok := o.files[path]; !ok {
		o.files[path] = stat(path)
	}
	return o.files[path]
}

func (o *observer) isDir(path string) bool {
	info := stat(path)
	o.directories[path] = info
	return info != nil && info.IsDir()
}

// text returns the start of a regular file.
func (o *observer) text(path string) string {
	if info := o.stat(path); info == nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxTextBytes))
	return string(data)
}

// list returns a directory's entries, sorted by name.
func (o *observer) list(dir string) []fs.DirEntry {
	if info := o.stat(dir); info == nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	return entries
}

func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return info
}

func sameFile(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b)
}

func exists(path string) bool { return stat(path) != nil }

// physical resolves the symlinks of a path that exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// within reports whether the clean path is dir or lies under it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, "../")
}
