// Package summary holds what the renderings of a result share: its verdict in words,
// the choice of findings for a short list, and the lines of such a list.
package summary

import (
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// The sentences here are paid for on every edit, so they are short.
// They state facts: an agent that is told to "fix" something may take its edit to have failed, and repeat it.

// Verdict returns the title of a finished result, and the sentences that explain it.
func Verdict(r *api.Result) (title, detail string) {
	if failure := r.Unanswered(); failure != nil {
		if found := Salvaged(r); found != "" {
			return Title(failure.Kind()), "The patch was not fully checked. " + found
		}
		return Title(failure.Kind()), "The patch was not checked."
	}
	switch {
	case r.NothingChanged():
		title = "Nothing changed"
		detail = "The diff is empty."
	case r.NothingChecked():
		title = "Nothing was checked"
		detail = whyNothingChecked(r)
	case r.Decision() == api.ApplyPatch:
		title = "Checks passed"
		detail = "Introduces no errors or warnings. " + extent(r, r.NotChecked)
	default:
		title = "Patch needs revision"
		detail = "Introduces " + breakage(r.Effect) + ". " + extent(r, r.NotChecked)
	}
	if n := len(r.Effect.Suppressions); n > 0 {
		detail += " Adds " + text.Counted(n, "suppression") + ", which may hide findings."
	}
	const withheld = " withheld: it holds a secret or text that is not UTF-8."
	if r.Effect.PatchWithheld {
		detail += " normalized_patch is" + withheld
	}
	if r.Effect.FixWithheld && r.SafetyMode == config.PreviewSafeFixes {
		detail += " A safe-fix preview is" + withheld
	}
	return title, detail
}

// Short is a verdict for a reader who is shown the decision, the gaps and the suppressions beside it.
func Short(r *api.Result) string {
	title, detail := Verdict(r)
	switch {
	case r.Unanswered() != nil || r.NothingChanged():
		return title + ". " + detail
	case r.NothingChecked():
		return title + "; verify can test it."
	case r.Decision() == api.ApplyPatch:
		return extent(r, nil)
	}
	return "Introduces " + breakage(r.Effect) + ". " + extent(r, nil)
}

// Title names a reason not to apply a patch.
func Title(kind api.Kind) string {
	switch kind {
	case api.KindRequest:
		return "Request refused"
	case api.KindSecurity:
		return "Request refused as unsafe"
	case api.KindPatch:
		return "Patch is not usable"
	case api.KindTimeout:
		return "Check timed out"
	case api.KindTooling:
		return "Check did not finish"
	case api.KindType:
		return "Type check fails"
	case api.KindQuality:
		return "Lint check fails"
	case api.KindDependency:
		return "Lock file check fails"
	default:
		return "Check needs a person"
	}
}

// Salvaged says, of a check that did not finish, what blocks the patch all the same. It is "" if nothing is known to.
func Salvaged(r *api.Result) string {
	if r.Effect == nil || !r.Effect.Blocks() {
		return ""
	}
	return "The checkers that finished found " + breakage(r.Effect) + "."
}

func breakage(e *api.Effect) string {
	blocking := Blocking(e.Introduced)
	return fmt.Sprintf("%s and %s in %s",
		text.Counted(Count(blocking, finding.Error), "error"),
		text.Counted(Count(blocking, finding.Warning), "warning"),
		text.Counted(len(Files(blocking)), "file"))
}

func whyNothingChecked(r *api.Result) string {
	if r.ChangedFiles == 0 {
		return "Every file of the diff was passed over."
	}
	detail := "No checker covers these files, so nothing was checked."
	if r.Effect.FilesChecked > 0 {
		detail = "No checker covers these files. Checked only " + text.Counted(r.Effect.FilesChecked, "other file") + "."
	}
	if id := r.Effect.ProposalID; id != "" && !r.AlreadyApplied {
		detail += " The verify tool with proposal_id " + id + ", or `shadowlens check --verify`, runs the project's own tests on the patch."
	}
	return detail
}

func extent(r *api.Result, gaps []api.Gap) string {
	checked := "Checked " + text.Counted(r.Effect.FilesChecked, "file") + "."
	if names := GapNames(gaps); names != "" {
		checked += " Not checked: " + names + "."
	}
	if r.Mode == config.Quick {
		checked += " Quick mode does not check their importers."
	}
	if n := len(r.Effect.Fixed); n > 0 {
		return "Fixes " + text.Counted(n, "finding") + ". " + checked
	}
	return checked
}

// Omissions returns the sentences that follow a verdict if only so many of an effect's items are listed, or else "".
func Omissions(e *api.Effect, introduced, fixed, suppressions int) string {
	var said string
	if introduced < len(e.Introduced) || fixed < len(e.Fixed) {
		said = fmt.Sprintf(FindingsCut, introduced, len(e.Introduced), fixed, len(e.Fixed))
	}
	if suppressions < len(e.Suppressions) {
		said += fmt.Sprintf(SuppressionsCut, suppressions, len(e.Suppressions))
	}
	return said
}

// The formats of Omissions, for a caller that must keep room for them.
const (
	FindingsCut     = " Lists %d of %d introduced and %d of %d fixed."
	SuppressionsCut = " Lists %d of %d suppressions."
)

// OutputCut returns the note that a tool wrote more than was kept, and whether one did.
func OutputCut(r *api.Result) (api.Note, bool) {
	cut := slices.ContainsFunc(r.Commands, func(c proc.Record) bool { return c.StdoutTruncated || c.StderrTruncated })
	return api.Note{Code: "output_truncated", Text: "a tool's output was cut"}, cut
}

// Remedy returns the command that cures a failure of the tools, or nil.
func Remedy(failure *api.Failure) []string {
	if failure.Kind() != api.KindTooling {
		return nil
	}
	return failure.Remedy
}
