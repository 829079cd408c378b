package reply

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// MaxBytes bounds the JSON text of a report whose caller set no max_findings. Some clients cut or hide a longer one.
const MaxBytes = 8000

// Build renders a finished result. maxFindings is the caller's cap on each list; nil asks for a reply within MaxBytes.
func Build(result *api.Result, maxFindings *int) *Report {
	f := gather(result, maxFindings)
	whole := f.render(unlimited)
	if maxFindings != nil || len(whole.JSON()) <= MaxBytes {
		return whole
	}
	return f.render(MaxBytes)
}

// facts is a result with its findings ranked and grouped, but not yet cut.
type facts struct {
	*api.Result
	maxFindings *int

	// introduced and fixed have the most useful findings first.
	introduced, fixed []finding.Finding
	previews          []Preview
	errors, warnings  int
	// blockers are in the order of their first findings in introduced. They name no findings yet.
	blockers  []Blocker
	blockerOf map[summary.Cause]int
	// deciding is the index of the blocker that makes the decision, if there is any.
	deciding int
	decision api.Decision
}

func gather(result *api.Result, maxFindings *int) *facts {
	f := &facts{Result: new(*result), maxFindings: maxFindings, decision: result.Decision()}
	f.Failure = result.Unanswered()
	if f.Effect != nil {
		f.previews = previews(result)
		f.introduced = summary.Ranked(result, f.Effect.Introduced)
		f.fixed = summary.Ranked(result, f.Effect.Fixed)
	}
	f.errors = summary.Count(f.introduced, finding.Error)
	f.warnings = summary.Count(f.introduced, finding.Warning)
	f.blockers, f.blockerOf = findingBlockers(result, f.introduced)
	if f.Failure != nil {
		f.blockers = append(f.blockers, failureBlocker(f.Failure))
	}
	for i, blocker := range f.blockers {
		if byPrecedence(blocker, f.blockers[f.deciding]) < 0 {
			f.deciding = i
		}
	}
	return f
}

// listLimit is the most findings that each list may hold.
func (f *facts) listLimit() int {
	limit := summary.ListLimit(f.Result)
	if f.maxFindings != nil {
		limit = min(limit, max(*f.maxFindings, 0))
	}
	return limit
}

func (f *facts) failedWith(kind api.Kind) bool { return f.Failure != nil && f.Failure.Kind() == kind }

func (f *facts) timedOut() bool {
	return f.failedWith(api.KindTimeout) || slices.ContainsFunc(f.Commands, func(r proc.Record) bool { return r.TimedOut })
}
