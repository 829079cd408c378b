package engine

import (
	"bytes"
	"slices"

	"shadowlens/internal/base/fspath"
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
		if c.OldPath != "" && c.OldPath != c.NewPath && !c.Copy {
			removed = append(removed, vfs.Edit{Path: root.Join(c.OldPath)})
		}
		if c.NewPath != "" {
			patched = append(patched, vfs.Edit{Path: root.Join(c.NewPath), File: vfs.NewFile(string(c.New), c.NewExecutable)})
		}
	}
	return original, slices.Concat(removed, patched)
}

// undoCreations returns the edits that take away the files which a patch on disk has made.
func undoCreations(root fspath.Abs, changes []patch.Change) []vfs.Edit {
	var edits []vfs.Edit
	for _, c := range changes {
		if c.NewPath != "" && c.NewPath != c.OldPath {
			edits = append(edits, vfs.Edit{Path: root.Join(c.NewPath)})
		}
	}
	return edits
}

// revisions describes the files that live on through a patch. A copy is a new file: its findings are new too.
func revisions(changes []patch.Change, anchors finding.AnchorFunc) []*finding.Revision {
	var list []*finding.Revision
	for _, c := range changes {
		if c.OldPath != "" && c.NewPath != "" && !c.Copy {
			list = append(list, finding.NewRevision(c.OldPath, c.NewPath, text.Source(c.Old), text.Source(c.New), anchors))
		}
	}
	return list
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

// maxMovePairs bounds the search for moved files that were also edited.
const maxMovePairs = 100

// moves finds the renames that a patch spells as a deletion and a creation, as a plain unified diff must.
// As for git, at least half of the lines have to survive.
func moves(changes []patch.Change) []patch.Change {
	deleted := slices.DeleteFunc(slices.Clone(changes), func(c patch.Change) bool { return c.NewPath != "" })
	created := slices.DeleteFunc(slices.Clone(changes), func(c patch.Change) bool { return c.OldPath != "" })
	few := len(deleted)*len(created) <= maxMovePairs
	var found []patch.Change
	for _, gone := range deleted {
		best, bestShare := -1, 0.5
		for i, made := range created {
			share := 0.0
			if bytes.Equal(gone.Old, made.New) {
				share = 1
			} else if few {
				share = keptShare(string(gone.Old), string(made.New))
			}
			if share > bestShare || share == bestShare && (best < 0 || made.NewPath.Base() == gone.OldPath.Base()) {
				best, bestShare = i, share
			}
		}
		if best >= 0 {
			found = append(found, patch.Change{OldPath: gone.OldPath, Old: gone.Old, NewPath: created[best].NewPath, New: created[best].New})
			created = slices.Delete(created, best, best+1)
		}
	}
	return found
}

func keptShare(before, after string) float64 {
	oldLines, newLines := text.Lines(before), text.Lines(after)
	kept := len(oldLines)
	for _, hunk := range text.Compare(oldLines, newLines) {
		kept -= hunk.OldLines
	}
	return float64(kept) / float64(max(len(oldLines), len(newLines), 1))
}
