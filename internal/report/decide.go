package report

import (
	"cmp"
	"fmt"
	"slices"

	"shadowlens/internal/finding"
)

// rule is a row of the decision table.
type rule struct {
	// precedence is lowest for the kind of blocker that decides first.
	precedence int
	decision   Decision
	fixability string
	title      string
}

func ruleFor(kind Kind) rule {
	switch kind {
	case KindRequest:
		return rule{0, RejectRequest, "not_fixable", "Request refused"}
	case KindSecurity:
		return rule{1, RejectRequest, "not_fixable", "Request refused as unsafe"}
	case KindPatch:
		return rule{2, RevisePatch, "agent_fixable", "Patch is not usable"}
	case KindTimeout:
		return rule{3, RequestHumanReview, "human_review", "Check timed out"}
	case KindTooling:
		return rule{5, FixTooling, "tooling_fixable", "Check did not finish"}
	case KindType:
		return rule{6, RevisePatch, "agent_fixable", "Type check fails"}
	case KindQuality:
		return rule{7, RevisePatch, "agent_fixable", "Lint check fails"}
	case KindDependency:
		return rule{8, RevisePatch, "agent_fixable", "Lock file check fails"}
	default:
		return rule{4, RequestHumanReview, "human_review", "Check needs a person"}
	}
}

func byPrecedence(a, b Blocker) int {
	return cmp.Compare(ruleFor(a.Kind).precedence, ruleFor(b.Kind).precedence)
}

func kindOf(source finding.Source) Kind {
	switch source {
	case finding.Ruff:
		return KindQuality
	case finding.UV:
		return KindDependency
	default:
		return KindType
	}
}

// stopOf returns why an outcome holds no answer, or nil if it holds one.
// It does not rely on o.Stop alone, so that no slip upstream can turn an unfinished check into a pass.
func stopOf(o Outcome) *Stop {
	if o.Stop != nil {
		return o.Stop
	}
	if i := slices.IndexFunc(o.Checks, RequiredCheck.unfinished); i >= 0 {
		check := o.Checks[i]
		return &Stop{Kind: KindTooling, Detail: fmt.Sprintf("%s did not finish (%s). Run `shadowlens doctor`.", check.Tool, check.Reason)}
	}
	if o.Effect == nil {
		return &Stop{Kind: KindHumanReview, Detail: "Internal error: the validation ended with no result. Try again."}
	}
	return nil
}

// stopBlocker leaves the details and files, which have no bound, for the fit to fill in.
func stopBlocker(stop *Stop) Blocker {
	rule := ruleFor(stop.Kind)
	blocker := Blocker{
		ID:         newIDs().next(string(stop.Kind), stop.Detail),
		Kind:       stop.Kind,
		Severity:   "blocker",
		Title:      rule.title,
		Files:      []string{},
		Count:      1,
		Fixability: rule.fixability,

		RelatedDiagnosticIDs: []string{},
	}
	if len(stop.Files) > 0 {
		blocker.FirstEvidence = clip(stop.Files[0], phraseBytes)
	}
	return blocker
}

// cause is what the findings of one blocker share.
type cause struct {
	kind       Kind
	code, file string
}

func causeOf(f finding.Finding) cause { return cause{kindOf(f.Source), f.Code, f.File} }

// findingBlockers returns a blocker for each cause among ranked findings, described by its first finding.
// The index finds a blocker by its cause.
func findingBlockers(introduced []finding.Finding) (blockers []Blocker, index map[cause]int) {
	index = map[cause]int{}
	ids := newIDs()
	for _, f := range introduced {
		if !f.Blocks() {
			continue
		}
		c := causeOf(f)
		if i, ok := index[c]; ok {
			blockers[i].Count++
			continue
		}
		index[c] = len(blockers)
		location := fmt.Sprintf("%s:%d:%d", clip(f.File, sentenceBytes), f.Range.StartLine, f.Range.StartColumn)
		blockers = append(blockers, Blocker{
			ID:            ids.next(string(c.kind), c.code, c.file),
			Kind:          c.kind,
			Severity:      string(f.Severity),
			Title:         clip(cmp.Or(f.Code, ruleFor(c.kind).title), phraseBytes),
			Details:       location + ": " + clip(firstLine(f.Message), phraseBytes),
			Files:         []string{clip(f.File, pathBytes)},
			FirstEvidence: location,
			Count:         1,
			Fixability:    ruleFor(c.kind).fixability,

			RelatedDiagnosticIDs: []string{},
		})
	}
	return blockers, index
}
