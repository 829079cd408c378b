package admit

import (
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Move is a project that has come from another directory, with its settings and some other file.
// The old place cannot be checked any more, and only the project's own settings and environment show what was wrong there.
type Move struct {
	From, To fspath.Abs
	// Edits are the project's changes as if it had always been in its new place. Their paths start there.
	Edits []patch.Change
}

// FindMove reports whether changes on disk have moved a project to root.
// inside holds the changes in the project, by paths from root. all holds every change, by paths from the top of the file system.
func FindMove(root fspath.Abs, inside, all []patch.Change, files project.FileTypes) (Move, bool) {
	from := formerRoot(inside, all, files)
	if from == "" {
		return Move{}, false
	}
	m := Move{From: from, To: root}
	m.Edits = m.asEdits(inside, deletedIn(from, all))
	return m, true
}

// Doubt says what the edits cannot show of the project, or is "".
func (m Move) Doubt() string {
	if m.From.Dir() == m.To.Dir() {
		return ""
	}
	return "was compared as if it had always been there, so a path out of it may have broken"
}

// formerRoot returns the project that has lost the most of the files that were created, or "".
func formerRoot(inside, all []patch.Change, files project.FileTypes) (former fspath.Abs) {
	created := map[fspath.Rel]bool{}
	for _, c := range inside {
		created[c.Path()] = c.OldPath == ""
	}
	most := 1
	for _, marker := range all {
		name := marker.OldPath.Base()
		if !marker.Vacates() || !files.MarksProject(name) || !created[fspath.Rel(name)] {
			continue
		}
		dir := fspath.Top.Join(marker.OldPath).Dir()
		arrived := 0
		for rel := range deletedIn(dir, all) {
			if created[rel] {
				arrived++
			}
		}
		if arrived > most {
			most = arrived
			former = dir
		}
	}
	return former
}

// deletedIn returns a deletion for each file that has gone from a directory, by paths from there.
func deletedIn(dir fspath.Abs, all []patch.Change) map[fspath.Rel]patch.Change {
	deleted := map[fspath.Rel]patch.Change{}
	for _, c := range all {
		if !c.Vacates() {
			continue
		}
		if rel, below := dir.Rel(fspath.Top.Join(c.OldPath)); below {
			deleted[rel] = patch.Change{OldPath: rel, Old: c.Old, OldExecutable: c.OldExecutable}
		}
	}
	return deleted
}

// asEdits pairs each creation in the new place with the deletion in the old one.
func (m Move) asEdits(inside []patch.Change, deleted map[fspath.Rel]patch.Change) (edits []patch.Change) {
	for _, c := range inside {
		if earlier := deleted[c.Path()]; c.OldPath == "" {
			c.OldPath = earlier.OldPath
			c.Old = earlier.Old
			c.OldExecutable = earlier.OldExecutable
		}
		delete(deleted, c.Path())
		edits = append(edits, c)
	}
	for _, rel := range slices.Sorted(maps.Keys(deleted)) {
		if !osutil.Exists(m.To.Join(rel)) {
			edits = append(edits, deleted[rel])
		}
	}
	return slices.DeleteFunc(edits, func(c patch.Change) bool {
		hasLeft := c.NewPath == "" && m.To.Contains(m.From) && m.From.Contains(m.To.Join(c.OldPath))
		return hasLeft || c.IsIdle()
	})
}
