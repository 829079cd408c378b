package reply

import (
	"cmp"
	"fmt"
	"slices"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// What close says of a cut.
const (
	patchCut    = " normalized_patch did not fit."
	previewsCut = " Not all previews fit."
	replyCut    = " Cut to size; max_findings lifts the limit."
	auditCut    = "reply_cut: over the size limit"
)

// closingSize is the most that close can add.
func (t *fitter) closingSize() int {
	const digits = 3 // by which event_count and returned_diagnostic_count may grow
	size := len(replyCut) + itemSize(auditCut) + digits
	if t.Effect == nil {
		return size
	}
	size += len(fmt.Sprintf(summary.FindingsCut, summary.MaxListed, len(t.introduced), summary.MaxListed, len(t.fixed)))
	if n := len(t.Effect.Suppressions); n > 0 {
		size += len(fmt.Sprintf(summary.SuppressionsCut, summary.MaxListed, n))
	}
	if t.Effect.NormalizedPatch != "" {
		size += len(patchCut)
	}
	if len(t.previews) > 0 {
		size += len(previewsCut)
	}
	return size
}

// close puts the lists in reading order, links blockers to their findings, and says what was left out.
func (t *fitter) close() {
	r := t.report
	if r.Impact != nil {
		t.closeImpact()
	}
	slices.SortStableFunc(r.Blockers, byPrecedence)
	if t.refused {
		r.Summary.Detail += replyCut
		r.Audit.ResourceLimitDecisions = append(r.Audit.ResourceLimitDecisions, auditCut)
		r.Audit.EventCount++
	}
}

func (t *fitter) closeImpact() {
	r := t.report
	impact := t.report.Impact
	slices.SortStableFunc(impact.Introduced, func(a, b Finding) int {
		return cmp.Or(summary.BySeverity(a.Finding, b.Finding), finding.ByPosition(a.Finding, b.Finding))
	})
	slices.SortStableFunc(impact.Fixed, func(a, b Finding) int { return finding.ByPosition(a.Finding, b.Finding) })
	for _, f := range impact.Introduced {
		if place, ok := t.listed[t.blockerOf[summary.CauseOf(t.Result, f.Finding)]]; ok && f.Blocking {
			r.Blockers[place].RelatedDiagnosticIDs = append(r.Blockers[place].RelatedDiagnosticIDs, f.ID)
		}
	}

	r.Evidence.ReturnedDiagnosticCount = len(impact.Introduced)
	missing := len(impact.Introduced) < impact.IntroducedCount || len(impact.Fixed) < impact.FixedCount
	r.Evidence.DiagnosticsTruncated = missing || t.clipped
	r.Summary.Detail += summary.Omissions(t.Effect, len(impact.Introduced), len(impact.Fixed), len(impact.SuppressionsAdded))
	if t.Effect.NormalizedPatch != "" && impact.NormalizedPatch == nil {
		r.Summary.Detail += patchCut
	}
	previews := impact.SafeFixPreviews
	if r.FixPlan != nil {
		previews = r.FixPlan.SafeFixPreviews
	}
	if len(previews) < len(t.previews) {
		r.Summary.Detail += previewsCut
	}
}
