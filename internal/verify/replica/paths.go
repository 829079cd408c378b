package replica

import (
	"os"
	"path/filepath"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// place returns where the replica keeps a real path.
func (b *builder) place(path string) string { return filepath.Join(b.tree, path) }

// redirect returns the replica's counterpart of a path, however it is spelled, or the path itself if it has none.
// It must not be called while workers run.
func (b *builder) redirect(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	// The last name is first taken as it stands, since a virtual environment's python is a link that leaves it.
	for _, resolved := range []string{filepath.Join(physical(filepath.Dir(path)), filepath.Base(path)), physical(path)} {
		for _, v := range b.venvs {
			if fspath.Abs(v.real).Contains(fspath.Abs(resolved)) {
				if layered := v.layer + strings.TrimPrefix(resolved, v.real); exists(layered) {
					return layered
				}
				return path
			}
		}
		if fspath.Abs(b.top).Contains(fspath.Abs(resolved)) && !fspath.Abs(b.runtimeDir).Contains(fspath.Abs(resolved)) {
			return b.place(resolved)
		}
	}
	return path
}

// physical resolves the symlinks in as much of a path as exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(physical(parent), filepath.Base(path))
	}
	return path
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// textOf returns a file's content, or "" if it cannot be read.
func textOf(parts ...string) string {
	content, _ := osutil.ReadFile(fspath.Abs(filepath.Join(parts...)))
	return string(content)
}
