package replica

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// bytecode knows where Python and pytest keep what they have compiled.
//
// Both take a file for unchanged if it has the same size and was written in the same second, as two versions of a patch can be.
// So the bytecode goes whenever its source is replaced.
type bytecode struct {
	// prefix is PYTHONPYCACHEPREFIX. It is empty for a temporary replica, in which only a stray command writes bytecode.
	prefix fspath.Abs
	// aliases says where each link leads. A module that is imported through a link has bytecode under the link's path.
	aliases map[fspath.Abs]fspath.Abs
}

// dirOf returns the directory for the bytecode of the modules in a directory.
func (c bytecode) dirOf(sources fspath.Abs) fspath.Abs {
	if c.prefix == "" {
		return sources.Child("__pycache__")
	}
	return c.prefix.Join(fspath.Rel(sources))
}

// remove deletes the bytecode of a file, or of all that is in a directory, under each of its names.
func (c bytecode) remove(path fspath.Abs) error {
	if c.prefix == "" {
		return removeCompiled(c.dirOf(path.Dir()), path.Base())
	}
	names := []fspath.Abs{path}
	seen := map[fspath.Abs]bool{path: true}
	for ; len(names) > 0; names = names[1:] {
		name := names[0]
		if err := c.removeKept(name); err != nil {
			return err
		}
		for link, end := range c.aliases {
			if !seen[link] && (end.Contains(name) || name.Contains(end)) {
				seen[link] = true
				names = append(names, link)
			}
		}
	}
	return nil
}

// removeKept deletes what is kept under one name. A command may have left a link on the way, through which nothing must be deleted.
func (c bytecode) removeKept(name fspath.Abs) error {
	for dir := c.dirOf(name.Dir()); dir != c.prefix && c.prefix.Contains(dir); dir = dir.Dir() {
		if _, err := os.Readlink(dir.OS()); err == nil && osutil.RealPath(dir.Dir()) == dir.Dir() {
			return os.Remove(dir.OS())
		}
	}
	return errors.Join(osutil.RemoveAll(c.dirOf(name)), removeCompiled(c.dirOf(name.Dir()), name.Base()))
}

// removeCompiled deletes what any interpreter or plugin has made of a source, such as a.cpython-312-pytest-8.4.2.pyc of a.py.
func removeCompiled(dir fspath.Abs, source string) error {
	stem := source
	if i := strings.LastIndex(source, "."); i > 0 {
		stem = source[:i+1]
	}
	entries, _ := os.ReadDir(dir.OS()) // most often there is no such directory
	for _, found := range entries {
		if strings.HasPrefix(found.Name(), stem) && !found.IsDir() {
			if err := os.Remove(dir.Child(found.Name()).OS()); err != nil && !osutil.IsMissing(err) {
				return err
			}
		}
	}
	return nil
}

// removeOrphans deletes the bytecode of directories that have gone, such as those that tests make for themselves.
func (c bytecode) removeOrphans() error {
	return filepath.WalkDir(c.prefix.OS(), func(path string, found fs.DirEntry, err error) error {
		if err != nil || !found.IsDir() || osutil.Exists(fspath.Top.Resolve(strings.TrimPrefix(path, c.prefix.OS()))) {
			return nil //nolint:nilerr // what cannot be listed only takes space
		}
		if err := osutil.RemoveAll(fspath.FromOS(path)); err != nil {
			return err
		}
		return fs.SkipDir
	})
}
