package report

import (
	"cmp"
	"slices"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

const (
	// MaxBytes bounds the JSON text of a report whose caller set no MaxFindings. Some clients cut or hide a longer one.
	MaxBytes = 8000
	// MaxListed bounds each list of findings.
	MaxListed = 200
)

// Build decides an outcome and returns its report, redacted and cut to size. It does not change the outcome.
func Build(o Outcome) *Report {
	f := gather(o)
	whole := f.render(unlimited)
	if o.MaxFindings != nil || len(whole.JSON()) <= MaxBytes {
		return whole
	}
	return f.render(MaxBytes)
}

// facts is an outcome that is redacted and decided, but not yet cut.
type facts struct {
	Outcome

	redactions int
	// caveats tell the agent of diffs that had to be withheld.
	caveats []string
	// introduced and fixed have their ids, and the most useful come first.
	introduced, fixed []finding.Finding
	errors, warnings  int
	// blockers are in the order of their first findings in introduced. They name no findings yet.
	blockers  []Blocker
	blockerOf map[cause]int
	// deciding is the index of the blocker that makes the decision, if there is any.
	deciding int
	decision Decision
}

func gather(o Outcome) *facts {
	f := &facts{Outcome: o, decision: ApplyPatch}
	if f.Stop = stopOf(o); f.Stop != nil {
		f.Effect = nil
	}
	f.redact()
	// A refused request may name a mode that does not exist.
	if _, err := config.ParseMode(string(f.Mode)); err != nil {
		f.Mode = cmp.Or(f.Config.DefaultMode, config.Standard)
	}
	if !slices.Contains([]config.SafetyMode{config.ReadOnly, config.PreviewSafeFixes, config.ApplySafeFixes}, f.SafetyMode) {
		f.SafetyMode = cmp.Or(f.Config.DefaultSafetyMode, config.ReadOnly)
	}

	if f.Stop != nil {
		f.blockers = []Blocker{stopBlocker(f.Stop)}
	} else {
		f.introduced, f.fixed = ranked(f.Effect.Introduced), ranked(f.Effect.Fixed)
		f.errors, f.warnings = countSeverity(f.introduced, finding.Error), countSeverity(f.introduced, finding.Warning)
		f.blockers, f.blockerOf = findingBlockers(f.introduced)
	}
	for i, blocker := range f.blockers {
		if i == 0 || byPrecedence(blocker, f.blockers[f.deciding]) < 0 {
			f.deciding, f.decision = i, ruleFor(blocker.Kind).decision
		}
	}
	return f
}

// listLimit is the most findings that each list may hold.
func (f *facts) listLimit() int {
	limit := MaxListed
	if configured := f.Config.MaxDiagnostics; configured > 0 {
		limit = min(limit, configured)
	}
	if f.MaxFindings != nil {
		limit = min(limit, max(*f.MaxFindings, 0))
	}
	return limit
}

func (f *facts) stoppedBy(kind Kind) bool { return f.Stop != nil && f.Stop.Kind == kind }

func (f *facts) timedOut() bool {
	return f.stoppedBy(KindTimeout) || slices.ContainsFunc(f.Commands, func(r proc.Record) bool { return r.TimedOut })
}

func (f *facts) outputTruncated() bool {
	return slices.ContainsFunc(f.Commands, func(r proc.Record) bool { return r.StdoutTruncated || r.StderrTruncated })
}

func (c RequiredCheck) unfinished() bool { return c.Required && !c.Completed }
