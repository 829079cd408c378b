package reply

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// fitter fills a report's frame, the most useful things first, until the room is spent.
type fitter struct {
	*facts
	budget

	report *Report
	// listed holds the indexes of the blockers that the report lists, and their places in it.
	listed map[int]int
	// clipped is set once a finding is listed with less than its whole message.
	clipped bool
}

// render returns a report whose JSON text takes at most limit bytes.
func (f *facts) render(limit int) *Report {
	t := &fitter{facts: f, report: f.frame(), listed: map[int]int{}}
	t.room = limit - len(t.report.JSON()) - t.closingSize()

	t.addEssentials()
	if f.Failure != nil {
		t.addFailure()
	}
	if f.Effect != nil {
		t.addEffect()
	}
	t.addRecords()
	t.close()
	return t.report
}

// addEssentials adds what every report must have, and what qualifies its decision.
// The shares are small enough to leave the rest of the room to the cause, whatever the input.
func (t *fitter) addEssentials() {
	r := t.report
	if len(t.blockers) > 0 {
		t.addBlocker(t.deciding) // Its size has a bound, so there is always room for it.
	}
	t.share(sentenceBytes, func() { r.RequestID = t.text(t.RequestID) })
	t.share(paragraphBytes, func() { r.WorkspaceRoot = t.text(t.Root) })
	t.share(2*sentenceBytes+phraseBytes, func() { t.offerTexts(&r.Confidence.Factors, lists.Map(t.Notes, api.Note.String)) })
	t.share(paragraphBytes, func() {
		for _, check := range t.Checks {
			t.share(sentenceBytes, func() { t.addCheck(check) })
		}
	})
}

func (t *fitter) addCheck(status api.CheckStatus) {
	check := RequiredCheck{Tool: string(status.Tool), Required: status.Required, Completed: status.Completed}
	if t.spend(itemSize(check)) {
		check.Reason = t.text(status.Reason)
		t.report.Evidence.RequiredChecks = append(t.report.Evidence.RequiredChecks, check)
	}
}

func (t *fitter) addFailure() {
	r := t.report
	blocker := &r.Blockers[0]
	if remedy := summary.Remedy(t.Failure); len(remedy) > 0 {
		t.share(paragraphBytes, func() {
			if t.spend(itemSize(remedy)) {
				r.NextActions[0].Command = slices.Clone(remedy)
				r.NextActions[0].SafeToRun = true
			}
		})
	}
	detailBytes := t.room * 3 / 4
	if len(t.introduced) > 0 {
		detailBytes = t.room / 3 // a failed tool's output must not crowd out what the others found
	}
	t.share(detailBytes, func() { blocker.Details = t.text(t.Failure.Detail) })
	t.share(paragraphBytes, func() { offer(&t.budget, &blocker.Files, t.Failure.Files...) })
	if r.FixPlan != nil {
		offer(&t.budget, &r.FixPlan.TargetFiles, blocker.Files...)
	}
}

func (t *fitter) addEffect() {
	r := t.report
	blocking := summary.Blocking(t.introduced)
	// A file's name costs a tenth of a finding, and is enough for the agent to go and look.
	if plan := r.FixPlan; plan != nil {
		files := slices.DeleteFunc(summary.Files(blocking), func(file string) bool { return slices.Contains(plan.TargetFiles, file) })
		t.share(paragraphBytes, func() { offer(&t.budget, &plan.TargetFiles, files...) })
	}
	t.share(sentenceBytes, t.addCheckers)
	t.share(sentenceBytes+phraseBytes, func() { t.offerTexts(&r.Impact.Repairs, t.Effect.Repairs) })
	// A few gaps and suppressions come before the findings, which could fill the reply. The others wait for what room is left.
	gaps := lists.Map(t.NotChecked[:min(len(t.NotChecked), summary.MaxListed)], gapOf)
	gaps = offerFirst(&t.budget, paragraphBytes, &r.Impact.NotChecked, gaps)
	suppressions := t.Effect.Suppressions[:min(len(t.Effect.Suppressions), summary.MaxListed)]
	suppressions = offerFirst(&t.budget, paragraphBytes, &r.Impact.SuppressionsAdded, suppressions)
	t.addFindings(&r.Impact.Introduced, blocking, true)
	offer(&t.budget, &r.Impact.SuppressionsAdded, suppressions...)
	if r.FixPlan != nil {
		offer(&t.budget, &r.FixPlan.SafeFixPreviews, t.previews...)
	}
	for i := range t.blockers[:min(len(t.blockers), t.listLimit())] {
		if _, ok := t.listed[i]; !ok && len(t.listed) < t.listLimit() {
			t.addBlocker(i)
		}
	}
	if patch := t.Effect.NormalizedPatch; patch != "" && t.spend(text.JSONSize(patch)) {
		r.Impact.NormalizedPatch = &patch
	}

	offer(&t.budget, &r.Impact.NotChecked, gaps...)
	groups, _ := repeatedGroups(t.introduced)
	offer(&t.budget, &r.Evidence.CompressedGroups, groups[:min(len(groups), t.listLimit())]...)
	t.addFindings(&r.Impact.Introduced, slices.DeleteFunc(slices.Clone(t.introduced), finding.Finding.Blocks), false)
	if r.FixPlan == nil && len(t.previews) > 0 && t.spend(len(`,"safe_fix_previews":[]`)) {
		offer(&t.budget, &r.Impact.SafeFixPreviews, t.previews...)
	}
	t.addFindings(&r.Impact.Fixed, t.fixed, false)
}

func (t *fitter) addCheckers() {
	for _, check := range t.Checks {
		if check.Completed {
			offer(&t.budget, &t.report.Impact.Checkers, Checker{check.Tool, check.Version})
		}
	}
}

// addBlocker also takes room for the references that the actions and the fix plan make to the blocker.
func (t *fitter) addBlocker(i int) {
	r := t.report
	blocker := t.blockers[i]
	var references []*[]string
	for j := range r.NextActions {
		references = append(references, &r.NextActions[j].RelatedBlockerIDs)
	}
	if r.FixPlan != nil {
		references = append(references, &r.FixPlan.RelatedBlockerIDs)
	}
	if !t.spend(itemSize(blocker) + len(references)*itemSize(blocker.ID)) {
		return
	}
	t.listed[i] = len(r.Blockers)
	r.Blockers = append(r.Blockers, blocker)
	for _, ids := range references {
		*ids = append(*ids, blocker.ID)
	}
}

// addFindings lists the findings that fit whole. Only then does it shorten the message of any that was too long.
// Each finding also takes room for the reference that its blocker may make to it.
func (t *fitter) addFindings(list *[]Finding, findings []finding.Finding, blocking bool) {
	var tooLong []Finding
	for _, found := range findings[:min(len(findings), t.listLimit()-len(*list))] {
		f := Finding{Finding: found, Blocking: blocking, SourceLine: text.ClipJSON(t.Effect.SourceLines[found.ID], phraseBytes)}
		if t.spend(itemSize(f) + itemSize(f.ID)) {
			*list = append(*list, f)
		} else if text.JSONSize(f.Message) > paragraphBytes {
			tooLong = append(tooLong, f)
		}
	}
	for _, f := range tooLong {
		f.Message = text.ClipJSON(f.Message, paragraphBytes)
		if t.spend(itemSize(f) + itemSize(f.ID)) {
			*list = append(*list, f)
			t.clipped = true
		}
	}
}

// addRecords adds the commands and the audit, which matter to an agent only when there is little else to say.
func (t *fitter) addRecords() {
	r := t.report
	t.share(pathBytes, func() { t.offerTexts(&r.Audit.DeniedPaths, t.Audit.DeniedPaths) })
	for _, failed := range []bool{true, false} {
		for _, record := range t.Commands {
			if record.Failed != failed {
				continue
			}
			if command := commandOf(record); t.spend(itemSize(command) + itemSize(command.CommandOutcome)) {
				r.Execution.Commands = append(r.Execution.Commands, command)
				r.Evidence.CommandOutcomes = append(r.Evidence.CommandOutcomes, command.CommandOutcome)
			}
		}
	}
	t.offerTexts(&r.Audit.ResourceLimitDecisions, t.Audit.LimitDecisions)
	t.offerTexts(&r.Audit.PermissionDecisions, t.Audit.PermissionDecisions)
}
