package replica

import (
	"io/fs"
	"os"
	"path/filepath"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// toReplica returns where the replica keeps a real path.
func (b *builder) toReplica(path fspath.Abs) fspath.Abs { return b.tree.Join(fspath.Rel(path)) }

// redirect returns the replica's counterpart of a path, however it is written. Any other text comes back as it is.
// It must not be called while workers run.
func (b *builder) redirect(written string) string {
	if !filepath.IsAbs(written) {
		return written
	}
	// The last name is first left unresolved, since a virtual environment's python is a link that leaves it.
	unresolved := realPath(filepath.Dir(written)).Resolve(filepath.Base(written))
	for _, path := range []fspath.Abs{unresolved, realPath(written)} {
		for _, v := range b.venvs {
			if v.real.Contains(path) {
				rel, _ := v.real.Rel(path)
				if layered := v.layer.Join(rel); osutil.Exists(layered) {
					return layered.OS()
				}
				return written
			}
		}
		if b.top.Contains(path) && !b.runtimeDir.Contains(path) {
			return b.toReplica(path).OS()
		}
	}
	return written
}

// realPath resolves a path from a variable or a file. It does not clean it first, since ".." may follow a symlink.
func realPath(written string) fspath.Abs { return osutil.RealPath(fspath.Abs(written)) }

// has reports whether a directory has an entry of that name.
func has(dir fspath.Abs, name string) bool { return osutil.Exists(dir.Child(name)) }

// readText returns a file's content, or "" if it cannot be read.
func readText(path fspath.Abs) string {
	content, _ := osutil.ReadFile(path)
	return string(content)
}

// glob returns the paths, relative to dir, that match a pattern, which must be valid.
func glob(dir fspath.Abs, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir.OS()), pattern)
	return names
}

// write makes a file and the directories above it.
func write(path fspath.Abs, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(path.Dir().OS(), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path.OS(), []byte(content), mode)
}

func symlink(target, link fspath.Abs) error { return os.Symlink(target.OS(), link.OS()) }
