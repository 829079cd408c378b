package ruff

import (
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/vfs"
)

// withoutUnseenDirs takes out the directories that hold no source, unless they can make an import in one of the files first-party.
func (part *side) withoutUnseenDirs(tree vfs.Tree, files []fspath.Abs) vfs.Tree {
	imported := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, file := range files {
			for line := range importLines(tree.Content(file)) {
				for _, name := range imports.Words(line) {
					names[name] = true
				}
			}
		}
		return names
	})
	return tree.Pruned(func(dir fspath.Abs) bool {
		return dir.Base() == "src" || imported()[dir.Base()] ||
			slices.ContainsFunc(part.config.importRoots, func(glob string) bool { return mayLeadTo(dir, glob) })
	})
}

// mayLeadTo reports whether a directory may match an absolute glob, or hold one that does.
func mayLeadTo(dir fspath.Abs, glob string) bool {
	wildcard := strings.IndexAny(glob, `*?[{\`)
	if wildcard < 0 {
		return dir.Contains(fspath.Abs(glob))
	}
	fixed := glob[:wildcard]
	return strings.HasPrefix(fixed, string(dir)+"/") || strings.HasPrefix(string(dir), fixed)
}
