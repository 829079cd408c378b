package reply

import (
	"cmp"
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// fixability says who can remove a blocker.
func fixability(kind api.Kind) string {
	switch kind.Decision() {
	case api.RejectRequest:
		return "not_fixable"
	case api.RevisePatch:
		return "agent_fixable"
	case api.FixTooling:
		return "tooling_fixable"
	default:
		return "human_review"
	}
}

func byPrecedence(a, b Blocker) int { return cmp.Compare(a.Kind.Precedence(), b.Kind.Precedence()) }

// failureBlocker leaves the details and files, which have no bound, for the fitter to fill in.
func failureBlocker(failure *api.Failure) Blocker {
	blocker := Blocker{
		ID:         new(finding.IDs).Next(string(failure.Kind()), failure.Detail),
		Kind:       failure.Kind(),
		Severity:   "blocker",
		Title:      summary.Title(failure.Kind()),
		Files:      []string{},
		Count:      1,
		Fixability: fixability(failure.Kind()),

		RelatedDiagnosticIDs: []string{},
	}
	if len(failure.Files) > 0 {
		blocker.FirstEvidence = text.ClipJSON(failure.Files[0], phraseBytes)
	}
	return blocker
}

// findingBlockers returns a blocker for each cause among ranked findings, described by its first finding.
// The index finds a blocker by its cause.
func findingBlockers(result *api.Result, introduced []finding.Finding) (blockers []Blocker, index map[summary.Cause]int) {
	index = map[summary.Cause]int{}
	var ids finding.IDs
	for _, f := range introduced {
		if !f.Blocks() {
			continue
		}
		c := summary.CauseOf(result, f)
		if i, ok := index[c]; ok {
			blockers[i].Count++
			continue
		}
		index[c] = len(blockers)
		location := fmt.Sprintf("%s:%d:%d", text.ClipJSON(string(f.File), sentenceBytes), f.Range.StartLine, f.Range.StartColumn)
		blockers = append(blockers, Blocker{
			ID:            ids.Next(string(c.Kind), c.Code, string(c.File)),
			Kind:          c.Kind,
			Severity:      string(f.Severity),
			Title:         text.ClipJSON(cmp.Or(f.Code, summary.Title(c.Kind)), phraseBytes),
			Details:       location + ": " + text.ClipJSON(firstLine(f.Message), phraseBytes),
			Files:         []string{text.ClipJSON(string(f.File), pathBytes)},
			FirstEvidence: location,
			Count:         1,
			Fixability:    fixability(c.Kind),

			RelatedDiagnosticIDs: []string{},
		})
	}
	return blockers, index
}
