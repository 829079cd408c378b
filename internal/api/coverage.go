package api

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// Gap is something that went unchecked: a changed file that no checker covered, or a checker that should have run and did not.
// Exactly one of File and Checker is set.
type Gap struct {
	File    fspath.Rel     `json:"file"`
	Checker finding.Source `json:"checker"`
	// Reason names neither the file nor the checker that the gap is about.
	Reason string `json:"reason"`
	// Repeated says that the result's failure or one of its notes tells the same, so that a text need not tell it twice.
	Repeated bool `json:"repeated"`
	// Late says that the checker is still at work. What it finds comes with the author's next result.
	Late bool `json:"late"`
}

// NothingChecked reports whether the result passes only because no checker looked at any of the patch.
// An empty diff leaves nothing to look at, so it does not count.
func (r *Result) NothingChecked() bool {
	if r.Decision() != ApplyPatch || r.NothingChanged() {
		return false
	}
	e := r.Effect
	return e.NoneCovered || e.FilesChecked+len(e.Introduced)+len(e.Fixed) == 0
}

// IsFormatter reports whether a source is a formatter. Its word alone does not make a file count as checked.
func (r *Result) IsFormatter(source finding.Source) bool { return r.KindOf(source) == KindFormat }

// NothingChanged reports whether the result is that of an empty diff.
func (r *Result) NothingChanged() bool {
	return r.Decision() == ApplyPatch && r.ChangedFiles+r.Effect.FilesChecked+len(r.NotChecked) == 0
}
