package replica

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// places names the directories of one replica.
type places struct {
	// root is the project, and top is what is copied: root, or a workspace that has it as a member. Both are real paths.
	root, top fspath.Abs
	// home holds all of the replica.
	home fspath.Abs
}

// tree is the prefix that turns a real path into the replica's.
func (p places) tree() fspath.Abs { return p.home.Child("tree") }

// toReplica returns where the replica keeps a real path.
func (p places) toReplica(path fspath.Abs) fspath.Abs { return p.tree().Join(fspath.Rel(path)) }

// redirect returns the replica's counterpart of a path, however it is written. Any other text comes back as it is.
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
				if layered := v.layer.Join(rel); b.layout.find(layered) != nil {
					return layered.OS()
				}
				return written
			}
		}
		if b.top.Contains(path) && !slices.ContainsFunc(b.ownDirs, func(dir fspath.Abs) bool { return dir.Contains(path) }) {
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

// isUnreadable reports whether a file has just gone, or is one that the commands could not read in the real tree either.
func isUnreadable(err error) bool { return osutil.IsMissing(err) || errors.Is(err, fs.ErrPermission) }
