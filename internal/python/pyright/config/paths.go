package config

import (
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
