package reply

import (
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/summary"
)

func (f *facts) summary() Summary {
	s := Summary{BlockerCount: len(f.blockers), WarningCount: f.warnings}
	s.Title, s.Detail = summary.Verdict(f.Result)
	if f.Failure != nil {
		s.Detail = text.ClipJSON(firstLine(f.Failure.Detail), sentenceBytes)
		s.Detail = strings.TrimSpace(s.Detail + " " + summary.Salvaged(f.Result))
	}
	return s
}

// actions returns the steps that follow from the decision. The fitter adds their blockers and command.
func (f *facts) actions() []Action {
	var actions []Action
	switch f.decision {
	case api.ApplyPatch:
		details := "Validation wrote nothing."
		if f.Effect.NormalizedPatch != "" {
			details += " For git apply, use impact.normalized_patch if it is set."
		}
		actions = []Action{{
			ID: "apply-patch", Kind: "edit", Title: "Apply the patch", Details: details, ExpectedResult: "The change is on disk.",
		}}
		if f.AlreadyApplied {
			actions[0].Title = "Keep the change"
			actions[0].Details = "It is on disk already."
		}
	case api.RevisePatch:
		actions = []Action{{
			ID: "edit-patch", Kind: "edit", Title: "Revise the patch", Details: "See fix_plan.", ExpectedResult: "No blockers.",
		}, {
			ID: "rerun-validate-patch", Kind: "rerun", Title: "Validate again",
			Details:   "Send the whole revised patch, or the fixes with base_proposal_id.",
			SafeToRun: true, ExpectedResult: "apply_patch",
		}}
	case api.FixTooling:
		actions = []Action{{
			ID: "fix-tooling", Kind: "fix_tooling", Title: "Repair the tools",
			Details:        "The patch is unchecked. Validate it again after.",
			ExpectedResult: "Every required check finishes.",
		}}
	case api.RequestHumanReview:
		actions = []Action{{
			ID: "request-human-review", Kind: "ask_human", Title: "Ask the user",
			Details:       "The patch is unchecked. Show them the blocker.",
			RequiresHuman: true, ExpectedResult: "The user removes the cause, or decides.",
		}}
	case api.RejectRequest:
		actions = []Action{{
			ID: "stop-request", Kind: "stop", Title: "Do not repeat this request",
			Details:       "The patch is unchecked. The blocker says why.",
			RequiresHuman: true, ExpectedResult: "A corrected request, or none.",
		}}
	}
	for i := range actions {
		actions[i].Priority = i + 1
		actions[i].RelatedBlockerIDs = []string{}
	}
	return actions
}

// fixPlan is nil unless the patch needs revision. The fitter adds its files, previews and blockers.
func (f *facts) fixPlan() *FixPlan {
	if f.decision != api.RevisePatch {
		return nil
	}
	plan := &FixPlan{
		Strategy:    "resolve_findings",
		Steps:       []string{"Resolve impact.introduced, by extending the patch to those lines or by changing what breaks them."},
		TargetFiles: []string{}, SafeFixPreviews: []Preview{}, RelatedBlockerIDs: []string{},
		RerunHint: "This patch was not applied. Diff against the files on disk, or build on it with base_proposal_id.",
	}
	if f.AlreadyApplied {
		plan.RerunHint = "The patch is on disk. After mending it, send the whole change with already_applied."
	}
	if f.Failure != nil {
		plan.Strategy = "rewrite_patch"
		plan.Steps = []string{"Reread target_files, and correct what the blocker's details name."}
	}
	return plan
}

// previews returns a formatter's fixes, and the others if the request asks for them.
func previews(r *api.Result) (list []Preview) {
	for _, fix := range r.Effect.SafeFixes {
		if r.SafetyMode == config.PreviewSafeFixes || r.IsFormatter(fix.Tool) {
			list = append(list, previewOf(fix))
		}
	}
	return list
}

func previewOf(fix api.SafeFix) Preview {
	return Preview{
		Tool:        fix.Tool,
		Description: text.ClipJSON("Fixes "+strings.Join(fix.Codes, ", "), phraseBytes) + "; applies on top of the patch.",
		Files:       []string{string(fix.File)},
		DiffPreview: fix.Diff,
		IsSafe:      true,
	}
}
