package hook

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/hook/turn"
)

// formerRoot returns the directory from which a project has come with its settings and some other file, or "".
// inside holds the changes in the project.
func (r *run) formerRoot(root fspath.Abs, inside, all []change) (former fspath.Abs) {
	created := map[fspath.Abs]bool{}
	for _, c := range inside {
		created[c.Path] = !c.Before.Exists
	}
	most := 1
	for _, marker := range all {
		name := marker.Path.Base()
		if marker.After.Exists || !r.Files.MarksProject(name) || !created[root.Child(name)] {
			continue
		}
		arrived := 0
		for path := range deletedAsIfAt(root, marker.Path.Dir(), all) {
			if created[path] {
				arrived++
			}
		}
		if arrived > most {
			most = arrived
			former = marker.Path.Dir()
		}
	}
	return former
}

// deletedAsIfAt returns the files that have gone from one directory, by the paths that they would have in root.
func deletedAsIfAt(root, former fspath.Abs, all []change) map[fspath.Abs]turn.Version {
	deleted := map[fspath.Abs]turn.Version{}
	for _, c := range all {
		if rel, below := former.Rel(c.Path); below && !c.After.Exists {
			deleted[root.Join(rel)] = c.Before
		}
	}
	return deleted
}

// asIfAt restates the changes in a project that has moved as edits in its new place.
// The old place cannot be checked any more, and only the project's own settings and environment show what was wrong there.
func asIfAt(root, former fspath.Abs, inside, all []change) (edits []change) {
	deleted := deletedAsIfAt(root, former, all)
	for _, c := range inside {
		if !c.Before.Exists {
			c.Before = deleted[c.Path]
		}
		delete(deleted, c.Path)
		edits = append(edits, c)
	}
	for path, before := range deleted {
		if !osutil.Exists(path) {
			edits = append(edits, change{Change: turn.Change{Path: path, Before: before}})
		}
	}
	return slices.DeleteFunc(edits, func(c change) bool {
		hasLeft := root.Contains(former) && former.Contains(c.Path) && !c.After.Exists
		return hasLeft || c.Before.Equal(c.After) && c.Before.Executable == c.After.Executable
	})
}
