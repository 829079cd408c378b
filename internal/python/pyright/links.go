package pyright

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/env"
)

// Through a symlink in a site directory, pyright would read the real files and miss the patch. So it is given a replacement
// for that directory. There the links are files of the view, and every other entry is a symlink to the real one.

// replaced returns the place in the view of a path in such a site directory. It is outside any project, so pyright does not
// search it for source files. Each state of the environment has its own, so no file is ever written through an earlier symlink.
func (v *view) replaced(path fspath.Abs) fspath.Abs {
	return fspath.Top.Child("installed-" + v.environment.Fingerprint[:16]).Join(fspath.Rel(path))
}

// linkedSites returns the site directories that hold links into the workspace.
func (v *view) linkedSites() []fspath.Abs {
	return lists.Union(lists.Map(v.environment.Links, func(link env.Link) fspath.Abs { return link.Site }))
}

// addLinked gives the view's files the names by which the environment's links lead to them.
func (v *view) addLinked() {
	for _, site := range v.linkedSites() {
		v.roots = append(v.roots, v.replaced(site).OS())
	}
	for _, link := range v.environment.Links {
		for dir := range link.Path.Dir().Ancestors() {
			if link.Site.Contains(dir) {
				v.files = v.files.PutDir(v.replaced(dir))
			}
		}
		v.files = v.files.Copy(link.Target, v.replaced(link.Path))
	}
}

// searchPaths returns the environment's search paths for pyright.
// They name the mirror's copy of each source tree, since the real files would hide the patch.
func (v *view) searchPaths(mirrored func(fspath.Abs) fspath.Abs) (paths []string) {
	linked := v.linkedSites()
	for _, dir := range v.environment.SearchPaths {
		path := fspath.FromOS(dir)
		switch {
		case slices.Contains(linked, path):
			paths = append(paths, mirrored(v.replaced(path)).OS())
		case v.files.HasDir(path) || slices.Contains(v.environment.Sources, dir) && v.snapshot.Root().Contains(path):
			paths = append(paths, mirrored(path).OS())
		default:
			paths = append(paths, dir)
		}
	}
	return paths
}

// writeSites completes the replacements of the site directories.
func (b *backend) writeSites(v *view) error {
	for _, site := range v.linkedSites() {
		if err := v.environment.LinkOthers(site, b.Mirror.Path(v.replaced(site))); err != nil {
			return err
		}
	}
	return nil
}
