package reply

import (
	"fmt"
	"slices"

	"shadowlens/internal/finding"
)

// What close says of a cut.
const (
	findingsCut     = " Lists %d of %d introduced and %d of %d fixed."
	suppressionsCut = " Lists %d of %d suppressions."
	patchCut        = " normalized_patch did not fit."
	previewsCut     = " Not all previews fit."
	replyCut        = " Cut to size; max_findings lifts the limit."
	auditCut        = "reply_cut: over the size limit"
)

// closingSize is the most that close can add.
func (t *fitter) closingSize() int {
	const digits = 3 // by which event_count and returned_diagnostic_count may grow
	size := len(replyCut) + itemSize(auditCut) + digits
	if t.Effect == nil {
		return size
	}
	size += len(fmt.Sprintf(findingsCut, MaxListed, len(t.introduced), MaxListed, len(t.fixed)))
	if n := len(t.Effect.Suppressions); n > 0 {
		size += len(fmt.Sprintf(suppressionsCut, MaxListed, n))
	}
	if t.Effect.NormalizedPatch != "" {
		size += len(patchCut)
	}
	if len(t.Effect.SafeFixes) > 0 {
		size += len(previewsCut)
	}
	return size
}

// close puts the lists in reading order, links blockers to their findings, and owns up to what was left out.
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
	r, impact := t.report, t.report.Impact
	slices.SortStableFunc(impact.Introduced, finding.ByPosition)
	slices.SortStableFunc(impact.Introduced, bySeverity)
	slices.SortStableFunc(impact.Fixed, finding.ByPosition)
	for _, f := range impact.Introduced {
		if place, ok := t.listed[t.blockerOf[t.causeOf(f)]]; ok && f.Blocks() {
			r.Blockers[place].RelatedDiagnosticIDs = append(r.Blockers[place].RelatedDiagnosticIDs, f.ID)
		}
	}

	r.Evidence.ReturnedDiagnosticCount = len(impact.Introduced)
	missing := len(impact.Introduced) < impact.IntroducedCount || len(impact.Fixed) < impact.FixedCount
	r.Evidence.DiagnosticsTruncated = missing || t.clipped
	if missing {
		r.Summary.Detail += fmt.Sprintf(findingsCut,
			len(impact.Introduced), impact.IntroducedCount, len(impact.Fixed), impact.FixedCount)
	}
	if listed, all := len(impact.SuppressionsAdded), len(t.Effect.Suppressions); listed < all {
		r.Summary.Detail += fmt.Sprintf(suppressionsCut, listed, all)
	}
	if t.Effect.NormalizedPatch != "" && impact.NormalizedPatch == nil {
		r.Summary.Detail += patchCut
	}
	if r.FixPlan != nil && len(r.FixPlan.SafeFixPreviews) < len(t.Effect.SafeFixes) {
		r.Summary.Detail += previewsCut
	}
}
