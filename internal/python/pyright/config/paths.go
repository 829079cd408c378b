package config

import (
	"iter"
	"path/filepath"
	"strings"
)

// resolve reads a path as pyright does on every platform: a backslash separates, and ".." is taken out by text alone.
func resolve(dir, written string) string {
	written = strings.ReplaceAll(written, `\`, "/")
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(dir, written)
}

// beneath returns the part of path below dir, which is empty for dir itself. Both are clean and absolute.
func beneath(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	if !ok || rest == "" || dir == "/" {
		return rest, ok
	}
	return strings.CutPrefix(rest, "/")
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	_, ok := beneath(dir, path)
	return ok
}

// ancestors yields dir, and then each directory above it.
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}
