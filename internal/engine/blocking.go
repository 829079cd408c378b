package engine

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
)

// withAdvice returns the outcomes with some findings turned into advice: those of a checker that the project did not ask for.
// The project's own type checkers decide if all of them answer. Otherwise the unasked one stands in for them.
func withAdvice(outcomes []outcome) []outcome {
	own := lists.Filter(outcomes, func(o outcome) bool {
		return o.spec.Kind == api.KindType && o.spec.IsConfigured != nil && o.spec.Replaces == ""
	})
	ownDecide := slices.ContainsFunc(own, outcome.decides) && !slices.ContainsFunc(own, outcome.couldNotRun)
	outcomes = slices.Clone(outcomes)
	for i, o := range outcomes {
		if o.Unasked == nil || o.err != nil && !o.isPartial {
			continue
		}
		blocks := o.Unasked.BlocksAlone
		if len(o.Gaps) == 0 && ownDecide {
			taken := blockedLines(own)
			isRepeat := func(f finding.Finding) bool { return o.spec.Kind == api.KindType && taken[lineOf(f)] }
			blocks = func(f finding.Finding) bool { return !isRepeat(f) && o.Unasked.BlocksBeside(f) }
		}
		outcomes[i].Introduced = slices.Clone(o.Introduced)
		for j, f := range o.Introduced {
			if f.Blocks() && !blocks(f) {
				outcomes[i].Introduced[j].Severity = finding.Info
			}
		}
	}
	return outcomes
}

// decides reports whether the checker has answered, or will.
func (o outcome) decides() bool {
	return o.status().Completed || slices.ContainsFunc(o.Gaps, func(gap api.Gap) bool { return gap.Late })
}

func (o outcome) couldNotRun() bool { return o.err != nil || len(o.Gaps) > 0 && !o.decides() }

type line struct {
	file   fspath.Rel
	number int
}

func lineOf(f finding.Finding) line { return line{f.File, f.Range.StartLine} }

// blockedLines returns the lines on which the checkers block, so that one fault is not counted twice.
func blockedLines(outcomes []outcome) map[line]bool {
	lines := map[line]bool{}
	for _, o := range outcomes {
		for _, f := range o.Introduced {
			lines[lineOf(f)] = lines[lineOf(f)] || f.Blocks()
		}
	}
	return lines
}
