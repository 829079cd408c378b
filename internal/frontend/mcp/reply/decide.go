package reply

import (
	"cmp"
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

// wording is how the schema describes one kind of blocker.
type wording struct {
	fixability string
	title      string
}

func wordingFor(kind api.Kind) wording {
	switch kind {
	case api.KindRequest:
		return wording{"not_fixable", "Request refused"}
	case api.KindSecurity:
		return wording{"not_fixable", "Request refused as unsafe"}
	case api.KindPatch:
		return wording{"agent_fixable", "Patch is not usable"}
	case api.KindTimeout:
		return wording{"human_review", "Check timed out"}
	case api.KindTooling:
		return wording{"tooling_fixable", "Check did not finish"}
	case api.KindType:
		return wording{"agent_fixable", "Type check fails"}
	case api.KindQuality:
		return wording{"agent_fixable", "Lint check fails"}
	case api.KindDependency:
		return wording{"agent_fixable", "Lock file check fails"}
	default:
		return wording{"human_review", "Check needs a person"}
	}
}

func byPrecedence(a, b Blocker) int { return cmp.Compare(a.Kind.Precedence(), b.Kind.Precedence()) }

// stopBlocker leaves the details and files, which have no bound, for the fit to fill in.
func stopBlocker(stop *api.Failure) Blocker {
	rule := wordingFor(stop.Kind())
	blocker := Blocker{
		ID:         new(finding.IDs).Next(string(stop.Kind()), stop.Detail),
		Kind:       stop.Kind(),
		Severity:   "blocker",
		Title:      rule.title,
		Files:      []string{},
		Count:      1,
		Fixability: rule.fixability,

		RelatedDiagnosticIDs: []string{},
	}
	if len(stop.Files) > 0 {
		blocker.FirstEvidence = text.ClipJSON(stop.Files[0], phraseBytes)
	}
	return blocker
}

// cause is what the findings of one blocker share.
type cause struct {
	kind       api.Kind
	code, file string
}

func (r *facts) causeOf(f finding.Finding) cause {
	return cause{r.KindOf(f.Source), f.Code, string(f.File)}
}

// findingBlockers returns a blocker for each cause among ranked findings, described by its first finding.
// The index finds a blocker by its cause.
func (r *facts) findingBlockers(introduced []finding.Finding) (blockers []Blocker, index map[cause]int) {
	index = map[cause]int{}
	var ids finding.IDs
	for _, f := range introduced {
		if !f.Blocks() {
			continue
		}
		c := r.causeOf(f)
		if i, ok := index[c]; ok {
			blockers[i].Count++
			continue
		}
		index[c] = len(blockers)
		location := fmt.Sprintf("%s:%d:%d", text.ClipJSON(string(f.File), sentenceBytes), f.Range.StartLine, f.Range.StartColumn)
		blockers = append(blockers, Blocker{
			ID:            ids.Next(string(c.kind), c.code, c.file),
			Kind:          c.kind,
			Severity:      string(f.Severity),
			Title:         text.ClipJSON(cmp.Or(f.Code, wordingFor(c.kind).title), phraseBytes),
			Details:       location + ": " + text.ClipJSON(firstLine(f.Message), phraseBytes),
			Files:         []string{text.ClipJSON(string(f.File), pathBytes)},
			FirstEvidence: location,
			Count:         1,
			Fixability:    wordingFor(c.kind).fixability,

			RelatedDiagnosticIDs: []string{},
		})
	}
	return blockers, index
}
