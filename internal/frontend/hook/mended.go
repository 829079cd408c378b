package hook

import (
	"context"
	"fmt"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
)

// Advice that could not be held may be out of date by the time the model reads it. So the edit that mends it says so.

// problemKey is a finding without its position, which edits move.
type problemKey struct{ file, rule, message string }

func (k problemKey) encode() string { return fmt.Sprintf("%q", k) }

func (r *run) problemKeys(w judge.Workspace, findings []finding.Finding) []problemKey {
	return lists.Map(summary.Blocking(findings), func(f finding.Finding) problemKey {
		return problemKey{r.shown(w.Root.Join(f.File)), f.Code, f.Message}
	})
}

// followUp remembers the problems that an edit's advice tells of, and notes which of the earlier ones the edit fixes.
func (r *run) followUp(ctx context.Context) {
	told := turn.NotesOn[bool](r.turn, "told "+r.event.AgentID)
	for _, s := range r.fixed {
		if told.Remove(s.encode()) {
			r.mended = append(r.mended, s.file)
		}
	}
	for _, s := range r.introduced {
		_ = told.Add(ctx, s.encode(), true) // without the note, its fix goes unmentioned
	}
}

// mending describes what the edit fixes of the problems that were reported, or returns "".
func (r *run) mending() string {
	if len(r.mended) == 0 {
		return ""
	}
	files := text.Listed(lists.Union(r.mended), summary.MaxNamed)
	return opening + r.line(fmt.Sprintf("this edit fixes %s reported earlier, in %s", text.Counted(len(r.mended), "problem"), files))
}
