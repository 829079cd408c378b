package reply

import (
	"fmt"
	"maps"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
)

// frame returns the part of a report whose size has a bound: every key, verdict and total, with the lists still empty.
func (f *facts) frame() *Report {
	risk := f.risk()
	_, outputCut := summary.OutputCut(f.Result)
	r := &Report{
		Mode:        f.Mode,
		SafetyMode:  f.SafetyMode,
		Decision:    f.decision,
		Confidence:  f.confidence(risk.Score),
		Summary:     f.summary(),
		Blockers:    []Blocker{},
		NextActions: f.actions(),
		FixPlan:     f.fixPlan(),
		Evidence: Evidence{
			DiagnosticCount:      len(f.introduced),
			TotalDiagnosticCount: len(f.introduced),
			CompressedGroups:     []Group{},
			CommandOutcomes:      []CommandOutcome{},
			ToolAvailability:     map[string]bool{},
			RequiredChecks:       []RequiredCheck{},
			RiskScore:            risk,
			OutputTruncated:      outputCut,
			TimedOut:             f.timedOut(),
			ShadowWorkspaceUsed:  len(f.Checks) > 0,
		},
		Execution: Execution{
			DurationMS:       f.Duration.Milliseconds(),
			Commands:         []Command{},
			ToolAvailability: map[string]bool{},
			TimedOut:         f.timedOut(),
			OutputTruncated:  outputCut,
		},
		Audit: Audit{
			EventCount:             len(f.Audit.PermissionDecisions) + len(f.Audit.DeniedPaths) + len(f.Audit.LimitDecisions),
			PermissionDecisions:    []string{},
			DeniedPaths:            []string{},
			ResourceLimitDecisions: []string{},
			RedactionsApplied:      f.Audit.Redactions,
		},
	}
	maps.Copy(r.Evidence.ToolAvailability, f.Tools)
	maps.Copy(r.Execution.ToolAvailability, f.Tools)
	if f.Effect != nil {
		r.Impact = f.impact()
		_, r.Evidence.GroupedDiagnosticCount = repeatedGroups(f.introduced)
	}
	return r
}

func (f *facts) impact() *Impact {
	impact := &Impact{
		Scope:             f.Effect.Scope,
		FilesChecked:      f.Effect.FilesChecked,
		Introduced:        []Finding{},
		Fixed:             []Finding{},
		IntroducedCount:   len(f.introduced),
		FixedCount:        len(f.fixed),
		NotChecked:        []Gap{},
		NotCheckedCount:   len(f.NotChecked),
		Checkers:          []Checker{},
		SuppressionsAdded: []api.Suppression{},
		Repairs:           []string{},
	}
	if id := f.Effect.ProposalID; id != "" {
		impact.ProposalID = &id
	}
	return impact
}

func gapOf(gap api.Gap) Gap {
	listed := Gap{Reason: text.ClipJSON(summary.GapReason(gap), sentenceBytes)}
	if gap.File != "" {
		listed.File = new(text.ClipJSON(string(gap.File), pathBytes))
	}
	return listed
}

// commandOf abridges a record, whose arguments may name every file of the workspace.
func commandOf(r proc.Record) Command {
	const maxArgs = 12
	args := r.Args
	if len(args) > maxArgs {
		args = append(slices.Clip(args[:maxArgs]), fmt.Sprintf("%s %d more", text.Ellipsis, len(args)-maxArgs))
	}
	return Command{
		CommandOutcome: CommandOutcome{r.Command, r.ExitCode, r.TimedOut, r.StdoutTruncated, r.StderrTruncated},
		Args:           lists.Map(args, func(arg string) string { return text.ClipJSON(arg, phraseBytes) }),
		Cwd:            text.ClipJSON(r.Dir, sentenceBytes),
		DurationMS:     r.Duration.Milliseconds(),
		StdoutPreview:  text.ClipJSON(r.Stdout, paragraphBytes),
		StderrPreview:  text.ClipJSON(r.Stderr, paragraphBytes),
	}
}
