package staged

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/project"
)

// dropIgnoredData takes out the git-ignored directories that hold no source, so that each becomes one link.
// One stays if an import names it, or if it leads to an edit or to one of the given places.
func (side *Side) dropIgnoredData(imported map[string]bool, places []fspath.Abs) {
	root := side.Snapshot.Root()
	rules := project.NewGitIgnore(root, side.readRules)
	places = slices.Concat(places, side.Snapshot.Edited())
	side.files = side.files.Pruned(func(dir fspath.Abs) bool {
		_, inside := root.Rel(dir)
		return !inside || imported[strings.TrimSuffix(dir.Base(), "-stubs")] ||
			slices.ContainsFunc(places, dir.Contains) || !rules.Ignores(dir, true)
	})
}

// readRules does not ask the disk about a directory that was scanned.
func (side *Side) readRules(path fspath.Abs) string {
	if side.files.HasDir(path.Dir()) {
		return side.files.Content(path)
	}
	content, _ := side.Snapshot.Read(path) // most directories have none
	return string(content)
}
