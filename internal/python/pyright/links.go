package pyright

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/env"
)

// Through a symlink in a site directory, pyright would read the real files and miss the patch. So such a directory is split in two.
// The view holds what the links lead to, under the links' names. The other packages are read through a directory without those links.

// withoutLinks names the directory in the mirror that offers a site directory's other packages.
func withoutLinks(site fspath.Abs) fspath.Abs { return "/installed" + site }

// linkedSites returns the site directories that hold links into the workspace.
func (v *view) linkedSites() []fspath.Abs {
	return lists.Union(lists.Map(v.environment.Links, func(link env.Link) fspath.Abs { return link.Site }))
}

// linkedDirs returns the directories that must be scanned for the links to be followed.
func linkedDirs(environment *env.Env) []string {
	return lists.Map(environment.Links, func(link env.Link) string {
		if link.Target.Ext() != "" {
			return link.Target.Dir().OS()
		}
		return link.Target.OS()
	})
}

// addLinked gives the view's files the names by which the environment's links lead to them.
func (v *view) addLinked() {
	unlinked := v.files
	for _, site := range v.linkedSites() {
		v.files = v.files.PutDir(site)
		v.roots = append(v.roots, site.OS())
	}
	for _, link := range v.environment.Links {
		v.files = v.files.Graft(link.Path, unlinked, link.Target)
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
			paths = append(paths, mirrored(path).OS(), mirrored(withoutLinks(path)).OS())
		case v.files.HasDir(path) || slices.Contains(v.environment.Sources, dir) && v.snapshot.Root().Contains(path):
			paths = append(paths, mirrored(path).OS())
		default:
			paths = append(paths, dir)
		}
	}
	return paths
}

// writeSites makes the directories that withoutLinks names.
func (b *backend) writeSites(v *view) error {
	for _, site := range v.linkedSites() {
		if err := v.environment.WriteWithoutLinks(b.Mirror.Path(withoutLinks(site)), site); err != nil {
			return err
		}
	}
	return nil
}
