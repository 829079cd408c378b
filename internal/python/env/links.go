package env

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
)

// maxNamespaceDepth bounds the namespace packages that are searched for links, one inside the other.
const maxNamespaceDepth = 2

// Link is a module or package that is installed as a symlink into the workspace, as by `flit install --symlink`.
type Link struct {
	// Path is the link, which lies in the directory Site or in a namespace package there.
	Site, Path fspath.Abs
	// Target need not exist.
	Target fspath.Abs
}

// findLinks returns the links in dir that lead into the workspace. namespaces counts the namespace packages around dir.
func (s *searchPath) findLinks(site, dir fspath.Abs, namespaces int) (links []Link) {
	for _, entry := range s.seen.list(dir) {
		path := dir.Child(entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			if target := s.targetInWorkspace(path); target != "" {
				links = append(links, Link{Site: site, Path: path, Target: target})
			}
		case !entry.IsDir() || strings.ContainsAny(entry.Name(), ".-") || entry.Name() == "__pycache__":
		case s.targetInWorkspace(path.Child("__init__.py")) != "": // Each of its files is linked.
			links = append(links, s.findLinks(site, path, namespaces)...)
		case namespaces < maxNamespaceDepth && !osutil.Exists(path.Child("__init__.py")):
			links = append(links, s.findLinks(site, path, namespaces+1)...)
		}
	}
	return links
}

// targetInWorkspace returns "" for anything but a symlink to the workspace's source.
func (s *searchPath) targetInWorkspace(link fspath.Abs) fspath.Abs {
	written, err := os.Readlink(link.OS())
	if err != nil {
		return ""
	}
	if target := osutil.RealPath(link.Dir().Resolve(written)); s.root.Contains(target) && !s.isInstalled(target) {
		return target
	}
	return ""
}

// LinkOthers gives the directory to a symlink to each entry of dir, apart from the Links. Those that it has already stay.
func (e *Env) LinkOthers(dir, to fspath.Abs) error {
	if err := os.MkdirAll(to.OS(), 0o700); err != nil {
		return err
	}
	for _, path := range e.besideLinks(dir) {
		rel, _ := dir.Rel(path)
		link := to.Join(rel)
		if err := os.MkdirAll(link.Dir().OS(), 0o700); err != nil {
			return err
		}
		if err := os.Symlink(path.OS(), link.OS()); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// besideLinks returns the outermost entries below dir that are none of the Links, and hold none.
func (e *Env) besideLinks(dir fspath.Abs) (paths []fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // a check looks afterwards for an environment that has gone
	for _, entry := range entries {
		path := dir.Child(entry.Name())
		switch i := slices.IndexFunc(e.Links, func(link Link) bool { return path.Contains(link.Path) }); {
		case i < 0:
			paths = append(paths, path)
		case e.Links[i].Path != path:
			paths = append(paths, e.besideLinks(path)...)
		}
	}
	return paths
}

// LinkedDirs returns the directories that must be scanned for the Links to be followed.
func (e *Env) LinkedDirs() []string {
	return lists.Map(e.Links, func(link Link) string {
		if link.Target.Ext() != "" {
			return link.Target.Dir().OS()
		}
		return link.Target.OS()
	})
}
