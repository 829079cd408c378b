package validate

import (
	"path/filepath"
	"slices"

	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/shadow"
	"shadowlens/internal/text"
)

// sides returns the edits that give a workspace the files which a patch starts from, and those which it ends with.
// Removals come first, since one change may take the path that another leaves.
func sides(root string, changes []patch.Change) (original, patched []shadow.Edit) {
	var removed []shadow.Edit
	for _, change := range changes {
		if change.OldPath != "" {
			original = append(original, shadow.Edit{Path: filepath.Join(root, change.OldPath), Content: string(change.Old)})
		}
		if change.OldPath != "" && change.OldPath != change.NewPath && !change.Copy {
			removed = append(removed, shadow.Edit{Path: filepath.Join(root, change.OldPath), Deleted: true})
		}
		if change.NewPath != "" {
			patched = append(patched, shadow.Edit{Path: filepath.Join(root, change.NewPath), Content: string(change.New)})
		}
	}
	return original, slices.Concat(removed, patched)
}

// revisions describes the files that live on through a patch. A copy is a new file: its findings are new too.
func revisions(changes []patch.Change) []*finding.Revision {
	var list []*finding.Revision
	for _, change := range changes {
		if change.OldPath != "" && change.NewPath != "" && !change.Copy {
			list = append(list, finding.NewRevision(change.OldPath, change.NewPath, text.Source(change.Old), text.Source(change.New)))
		}
	}
	return list
}
