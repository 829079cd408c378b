package ruff

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

// previews returns, for each file, a diff on top of the patch that makes ruff's safe fixes of the introduced findings.
// The findings are in order of position.
func previews(patched *vfs.Snapshot, introduced []finding.Finding) []api.SafeFix {
	var fixes []api.SafeFix
	for len(introduced) > 0 {
		file := introduced[0].File
		end := slices.IndexFunc(introduced, func(f finding.Finding) bool { return f.File != file })
		if end < 0 {
			end = len(introduced)
		}
		source := patched.Tree().Content(patched.Root().Join(file))
		if fixed, codes := ApplyFixes(source, introduced[:end]); fixed != source {
			diff := patch.Diff([]patch.Change{{OldPath: file, NewPath: file, Old: []byte(source), New: []byte(fixed)}})
			fixes = append(fixes, api.SafeFix{Tool: Name, File: file, Codes: codes, Diff: diff})
		}
		introduced = introduced[end:]
	}
	return fixes
}
