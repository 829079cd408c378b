package engine

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

// sides returns the edits that give a workspace the files which a patch starts from, and those which it ends with.
// Removals come first, since one change may take the path that another leaves.
func sides(root fspath.Abs, changes []patch.Change) (original, patched []vfs.Edit) {
	var removed []vfs.Edit
	for _, c := range changes {
		if c.OldPath != "" {
			original = append(original, vfs.Edit{Path: root.Join(c.OldPath), File: vfs.NewFile(string(c.Old), c.OldExecutable)})
		}
		if c.Vacates() {
			removed = append(removed, vfs.Edit{Path: root.Join(c.OldPath)})
		}
		if c.NewPath != "" {
			patched = append(patched, vfs.Edit{Path: root.Join(c.NewPath), File: vfs.NewFile(string(c.New), c.NewExecutable)})
		}
	}
	return original, slices.Concat(removed, patched)
}

// undo returns the edits that take back changes which are on disk.
func undo(root fspath.Abs, changes []patch.Change) []vfs.Edit {
	var edits []vfs.Edit
	for _, c := range changes {
		if c.NewPath != "" && c.NewPath != c.OldPath {
			edits = append(edits, vfs.Edit{Path: root.Join(c.NewPath)})
		}
	}
	original, _ := sides(root, changes)
	return append(edits, original...)
}

// revisions describes the files of a patch. A copy is a new file: its findings are new too.
func revisions(changes []patch.Change, anchors finding.AnchorFunc) []*finding.Revision {
	return lists.Map(changes, func(c patch.Change) *finding.Revision {
		if c.Copy {
			return finding.NewRevision("", c.NewPath, "", text.Source(c.New), anchors)
		}
		return finding.NewRevision(c.OldPath, c.NewPath, text.Source(c.Old), text.Source(c.New), anchors)
	})
}

// withMoves returns the changes with each deletion and creation that amount to a rename joined into one.
func withMoves(changes []patch.Change) []patch.Change {
	moved := moves(changes)
	left := map[fspath.Rel]bool{}
	entered := map[fspath.Rel]bool{}
	for _, move := range moved {
		left[move.OldPath] = true
		entered[move.NewPath] = true
	}
	others := slices.DeleteFunc(slices.Clone(changes), func(c patch.Change) bool {
		return c.NewPath == "" && left[c.OldPath] || c.OldPath == "" && entered[c.NewPath]
	})
	return append(others, moved...)
}

// moves finds the renames that a patch spells as a deletion and a creation, as a plain unified diff must.
// As for git, at least half of the lines have to survive, unless the file keeps its name and goes where its neighbors go.
func moves(changes []patch.Change) []patch.Change {
	deleted := lists.Filter(changes, func(c patch.Change) bool { return c.NewPath == "" })
	created := lists.Filter(changes, func(c patch.Change) bool { return c.OldPath == "" })
	if len(deleted) == 0 || len(created) == 0 {
		return nil
	}
	unclaimed := map[fspath.Rel]patch.Change{}
	for _, made := range created {
		unclaimed[made.NewPath] = made
	}
	var found []patch.Change
	moved := map[fspath.Rel]bool{}
	move := func(gone, made patch.Change) {
		found = append(found, patch.Change{OldPath: gone.OldPath, Old: gone.Old, NewPath: made.NewPath, New: made.New})
		moved[gone.OldPath] = true
		delete(unclaimed, made.NewPath)
	}

	before := lists.Map(deleted, func(c patch.Change) text.Document { return document(c.OldPath, c.Old) })
	after := lists.Map(created, func(c patch.Change) text.Document { return document(c.NewPath, c.New) })
	newFolders := map[string]string{}
	for _, match := range text.Similar(before, after) {
		gone, made := deleted[match.Old], created[match.New]
		move(gone, made)
		newFolders[path.Dir(string(gone.OldPath))] = path.Dir(string(made.NewPath))
	}
	for _, gone := range deleted {
		folder, known := newFolders[path.Dir(string(gone.OldPath))]
		made, exists := unclaimed[fspath.Rel(path.Join(folder, gone.OldPath.Base()))]
		if known && exists && !moved[gone.OldPath] {
			move(gone, made)
		}
	}
	return found
}

// document describes a file by its lines. The ends of its path tell equal files apart, such as the empty ones that mark packages.
func document(file fspath.Rel, content []byte) text.Document {
	d := text.Document{Parts: text.Lines(string(content))}
	for end, more := string(file), true; more; _, end, more = strings.Cut(end, "/") {
		d.Hints = append(d.Hints, end)
	}
	return d
}
