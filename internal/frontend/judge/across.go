package judge

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// Follow is that of api.Core.
type Follow func(changes []patch.Change, before, after []finding.Finding) finding.Difference

// Brought returns the ids of the arrived findings that code has brought along from where the departed ones were.
func (follow Follow) Brought(changes []patch.Change, departed, arrived []finding.Finding) map[string]bool {
	isBrought := map[string]bool{}
	for _, f := range arrived {
		isBrought[f.ID] = true
	}
	for _, f := range follow(changes, departed, arrived).Introduced {
		delete(isBrought, f.ID)
	}
	return isBrought
}

// ChecksAllTypes reports whether every checker has answered, and none has passed over the types of a changed file.
func ChecksAllTypes(result *api.Result) bool {
	skips := slices.ContainsFunc(result.Notes, func(note api.Note) bool { return note.Code == api.NoteNotTypeChecked })
	return !skips && result.Unanswered() == nil
}

// IsOuterImport reports whether one of a result's findings is about an import that may mean code of a project around the workspace.
func IsOuterImport(result *api.Result, f finding.Finding) bool {
	return result.KindOf(f.Source) == api.KindType && slices.Contains(result.Effect.OuterImports[f.File], f.Range.StartLine)
}
