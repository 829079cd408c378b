package engine

import (
	"bytes"
	"path/filepath"
	"slices"

	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

// sides returns the edits that give a workspace the files which a patch starts from, and those which it ends with.
// Removals come first, since one change may take the path that another leaves.
func sides(root string, changes []patch.Change) (original, patched []vfs.Edit) {
	var removed []vfs.Edit
	for _, change := range changes {
		if change.OldPath != "" {
			original = append(original, vfs.Edit{Path: filepath.Join(root, string(change.OldPath)), Content: string(change.Old)})
		}
		if change.OldPath != "" && change.OldPath != change.NewPath && !change.Copy {
			removed = append(removed, vfs.Edit{Path: filepath.Join(root, string(change.OldPath)), Deleted: true})
		}
		if change.NewPath != "" {
			patched = append(patched, vfs.Edit{Path: filepath.Join(root, string(change.NewPath)), Content: string(change.New)})
		}
	}
	return original, slices.Concat(removed, patched)
}

// unmade returns the edits that take away the files which a patch on disk has made.
func unmade(root string, changes []patch.Change) []vfs.Edit {
	var edits []vfs.Edit
	for _, change := range changes {
		if change.NewPath != "" && change.NewPath != change.OldPath {
			edits = append(edits, vfs.Edit{Path: filepath.Join(root, string(change.NewPath)), Deleted: true})
		}
	}
	return edits
}

// revisions describes the files that live on through a patch. A copy is a new file: its findings are new too.
func revisions(changes []patch.Change) []*finding.Revision {
	var list []*finding.Revision
	for _, change := range slices.Concat(changes, moves(changes)) {
		if change.OldPath != "" && change.NewPath != "" && !change.Copy {
			list = append(list, finding.NewRevision(change.OldPath, change.NewPath, text.Source(change.Old), text.Source(change.New)))
		}
	}
	return list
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
			if share > bestShare || share == bestShare && (best < 0 || filepath.Base(string(made.NewPath)) == filepath.Base(string(gone.OldPath))) {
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
