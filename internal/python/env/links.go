package env

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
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

// findLinks returns the links in dir that lead into the workspace.
func (s *searchPath) findLinks(site, dir fspath.Abs, depth int) (links []Link) {
	for _, entry := range s.seen.list(dir) {
		path := dir.Child(entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			written, _ := os.Readlink(path.OS()) // a link that has gone has changed its directory's stamp
			target := osutil.RealPath(dir.Resolve(written))
			if s.root.Contains(target) && !s.isInstalled(target) {
				links = append(links, Link{Site: site, Path: path, Target: target})
			}
		case entry.IsDir() && depth < maxNamespaceDepth && isNamespace(path):
			links = append(links, s.findLinks(site, path, depth+1)...)
		}
	}
	return links
}

func isNamespace(dir fspath.Abs) bool {
	return !strings.ContainsAny(dir.Base(), ".-") && dir.Base() != "__pycache__" && !osutil.Exists(dir.Child("__init__.py"))
}

// WriteRelinked makes a directory that reads like dir, except that each of the links leads where redirect says.
func WriteRelinked(to, dir fspath.Abs, links []Link, redirect func(Link) fspath.Abs) error {
	if err := errors.Join(os.RemoveAll(to.OS()), os.MkdirAll(to.OS(), 0o700)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir.OS()) // a check looks afterwards for an environment that has gone
	for _, entry := range entries {
		path := dir.Child(entry.Name())
		place := to.Child(entry.Name())
		var err error
		switch i := slices.IndexFunc(links, func(link Link) bool { return path.Contains(link.Path) }); {
		case i < 0:
			err = os.Symlink(path.OS(), place.OS())
		case links[i].Path == path:
			err = os.Symlink(redirect(links[i]).OS(), place.OS())
		default:
			err = WriteRelinked(place, path, links, redirect)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
