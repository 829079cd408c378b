package judge

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// This file holds the rules for answers of several projects that package around follows too.

// Follow pairs the findings before some changes with those after them. It is that of api.Core.
type Follow func(changes []patch.Change, before, after []finding.Finding) finding.Difference

// DropMoved takes out of an effect those of the arrived findings that have only moved with their code, from where the departed ones were.
// The paths of the changes and of both lists start at the top of the file system.
func (follow Follow) DropMoved(effect *api.Effect, changes []patch.Change, departed, arrived []finding.Finding) {
	hasMoved := map[string]bool{}
	for _, f := range arrived {
		hasMoved[f.ID] = true
	}
	for _, f := range follow(changes, departed, arrived).Introduced {
		delete(hasMoved, f.ID)
	}
	effect.Introduced = slices.DeleteFunc(effect.Introduced, func(f finding.Finding) bool { return hasMoved[f.ID] })
}

// FromTop returns those of a workspace's findings whose files are chosen, with paths from the top of the file system.
func FromTop(root fspath.Abs, findings []finding.Finding, isChosen func(fspath.Rel) bool) (chosen []finding.Finding) {
	for _, f := range findings {
		if isChosen(f.File) {
			f.File, _ = fspath.Top.Rel(root.Join(f.File))
			chosen = append(chosen, f)
		}
	}
	return chosen
}

// ChecksAllTypes reports whether every checker has answered, and none has passed over the types of a changed file.
func ChecksAllTypes(result *api.Result) bool {
	skips := slices.ContainsFunc(result.Notes, func(note api.Note) bool { return note.Code == api.NoteNotTypeChecked })
	return !skips && result.Unanswered() == nil
}

// HandOverImports takes out of a result the findings about imports that may mean code of a project around its workspace.
// It returns their files, which that project must judge instead.
func HandOverImports(result *api.Result) (files []fspath.Rel) {
	effect := result.Effect
	var kept []finding.Finding // a proposal may share the list
	for _, f := range effect.Introduced {
		if result.KindOf(f.Source) == api.KindType && slices.Contains(effect.OuterImports[f.File], f.Range.StartLine) {
			files = append(files, f.File)
		} else {
			kept = append(kept, f)
		}
	}
	effect.Introduced = kept
	return files
}
