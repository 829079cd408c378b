package reply

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// The prose here is paid for on every edit, so it is short. It states facts:
// an agent that is told to "fix" something may take its edit to have failed, and repeat it.

func (f *facts) summary() Summary {
	s := Summary{BlockerCount: len(f.blockers), WarningCount: f.warnings}
	switch {
	case f.Failure != nil:
		s.Title, s.Detail = wordingFor(f.Failure.Kind()).title, text.ClipJSON(firstLine(f.Failure.Detail), sentenceBytes)
		return s
	case f.nothingChecked():
		s.Title, s.Detail = "Nothing was checked", "No checker covers these files, so nothing was checked."
		if id := f.Effect.ProposalID; id != "" && !f.AlreadyApplied {
			s.Detail += " The verify tool with proposal_id " + id + ", or `shadowlens check --verify`, runs the project's own tests on the patch."
		}
	case f.decision == api.ApplyPatch:
		s.Title, s.Detail = "Checks passed", "Introduces no errors or warnings. "+f.extent()
	default:
		s.Title = "Patch needs revision"
		s.Detail = fmt.Sprintf("Introduces %s and %s in %s. %s", text.Counted(f.errors, "error"), text.Counted(f.warnings, "warning"),
			text.Counted(len(distinctFiles(f.blocking())), "file"), f.extent())
	}
	if n := len(f.Effect.Suppressions); n > 0 {
		s.Detail += " Adds " + text.Counted(n, "suppression") + ", which may hide findings."
	}
	const withheld = " withheld: it holds a secret or text that is not UTF-8."
	if f.Effect.PatchWithheld {
		s.Detail += " normalized_patch is" + withheld
	}
	if f.Effect.FixWithheld {
		s.Detail += " A safe-fix preview is" + withheld
	}
	return s
}

func (f *facts) extent() string {
	checked := "Checked " + text.Counted(f.Effect.FilesChecked, "file") + "."
	if f.Mode == config.Quick {
		checked += " Quick mode does not check their importers."
	}
	if len(f.fixed) == 0 {
		return checked
	}
	return "Fixes " + text.Counted(len(f.fixed), "finding") + ". " + checked
}

func (f *facts) nothingChecked() bool {
	return f.Effect != nil && f.Effect.FilesChecked == 0 && len(f.introduced)+len(f.fixed) == 0
}

// blocking returns the prefix of the introduced findings that blocks the patch.
func (f *facts) blocking() []finding.Finding {
	if n := slices.IndexFunc(f.introduced, func(x finding.Finding) bool { return !x.Blocks() }); n >= 0 {
		return f.introduced[:n]
	}
	return f.introduced
}

// actions name no blockers yet, and no command.
func (f *facts) actions() []Action {
	var actions []Action
	switch f.decision {
	case api.ApplyPatch:
		details := "Validation wrote nothing."
		if f.Effect.NormalizedPatch != "" {
			details += " For git apply, use impact.normalized_patch if it is set."
		}
		actions = []Action{{
			ID: "apply-patch", Kind: "rerun", Title: "Apply the patch", Details: details, ExpectedResult: "The change is on disk.",
		}}
		if f.AlreadyApplied {
			actions[0].Title, actions[0].Details = "Keep the change", "It is on disk already."
		}
	case api.RevisePatch:
		actions = []Action{{
			ID: "edit-patch", Kind: "edit", Title: "Revise the patch", Details: "See fix_plan.", ExpectedResult: "No blockers.",
		}, {
			ID: "rerun-validate-patch", Kind: "rerun", Title: "Validate again", Details: "Send the whole revised patch.",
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
		actions[i].Priority, actions[i].RelatedBlockerIDs = i+1, []string{}
	}
	return actions
}

// fixPlan names no files, previews or blockers yet.
func (f *facts) fixPlan() *FixPlan {
	if f.decision != api.RevisePatch {
		return nil
	}
	plan := &FixPlan{
		Strategy:    "resolve_findings",
		Steps:       []string{"Resolve impact.introduced, by extending the patch to those lines or by changing what breaks them."},
		TargetFiles: []string{}, SafeFixPreviews: []Preview{}, RelatedBlockerIDs: []string{},
		RerunHint: "Diff against the files on disk: this patch was not applied.",
	}
	if f.AlreadyApplied {
		plan.RerunHint = "The patch is on disk. After mending it, send the whole change with already_applied."
	}
	if f.Failure != nil {
		plan.Strategy, plan.Steps = "rewrite_patch", []string{"Reread target_files, and correct what the blocker's details name."}
	}
	return plan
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
