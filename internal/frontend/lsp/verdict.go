package lsp

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/frontend/summary"
)

type counts struct {
	Errors       int `json:"errors"`
	Warnings     int `json:"warnings"`
	Infos        int `json:"infos"`
	Fixed        int `json:"fixed"`
	Suppressions int `json:"suppressions"`
	FilesChecked int `json:"filesChecked"`
}

func count(p *overlay.Proposal) counts {
	c := counts{Fixed: len(p.Fixed), Suppressions: len(p.Suppressions), FilesChecked: p.FilesChecked}
	for _, f := range p.Introduced {
		switch f.Severity {
		case finding.Error:
			c.Errors++
		case finding.Warning:
			c.Warnings++
		default:
			c.Infos++
		}
	}
	return c
}

// fact is one thing that a verdict says. One of levelIdle is only a detail.
type fact struct {
	level  level
	phrase string
}

// verdict is all that is known of a proposal, a run or a turn. Its texts are not escaped.
type verdict []fact

func (vd *verdict) add(l level, phrase string) {
	if f := (fact{l, phrase}); !slices.Contains(*vd, f) {
		*vd = append(*vd, f)
	}
}

// addCount adds nothing for 0. The noun's plural ending takes the place of the %s in it.
func (vd *verdict) addCount(l level, n int, noun string) {
	if n == 1 {
		vd.add(l, "1 "+fmt.Sprintf(noun, ""))
	} else if n > 1 {
		vd.add(l, fmt.Sprintf("%d "+noun, n, "s"))
	}
}

func (vd verdict) level() level {
	return worst(lists.Map(vd, func(f fact) level { return f.level })...)
}

// phrases returns those of the worst facts, and then the others, worst first.
func (vd verdict) phrases() (outcome, details []string) {
	sorted := slices.SortedStableFunc(slices.Values(vd), func(a, b fact) int { return worstFirst(a.level, b.level) })
	for _, f := range sorted {
		if f.level == sorted[0].level {
			outcome = append(outcome, f.phrase)
		} else {
			details = append(details, f.phrase)
		}
	}
	return outcome, details
}

func (vd verdict) outcome() string {
	outcome, _ := vd.phrases()
	return strings.Join(outcome, ", ")
}

// title puts the outcome first, since narrow views cut the end: "✗ 2 new errors · Patch by robot: 1 note".
func (vd verdict) title(subject string) string {
	title := fmt.Sprintf("%s %s · %s", vd.level().sign(), vd.outcome(), subject)
	if _, details := vd.phrases(); len(details) > 0 {
		title += ": " + strings.Join(details, ", ")
	}
	return title
}

// checkersVerdict says what the checkers have found in a change, and what they have left out.
func checkersVerdict(p *overlay.Proposal) (vd verdict) {
	c := count(p)
	vd.addCount(levelFailed, c.Errors, "new error%s")
	vd.addCount(levelFailed, c.Warnings, "new warning%s")
	if len(vd) == 0 && p.Decision != api.ApplyPatch {
		vd.add(levelFailed, "needs revision")
	}
	vd.addCount(levelWarning, c.Suppressions, "suppression%s added") // the change may pass only because of them
	if p.NothingChecked {
		vd.add(levelUnchecked, "nothing was checked")
	} else {
		if p.Mode == config.Quick {
			vd.add(levelUnchecked, "only the changed files were checked")
		}
		if len(p.NotChecked) > 0 {
			vd.add(levelUnchecked, "not checked: "+oneLine(summary.GapNames(p.NotChecked), maxMessageRunes))
		}
		vd.add(levelPassed, noNewProblems)
	}
	vd.addCount(levelIdle, c.Infos, "note%s")
	vd.addCount(levelIdle, c.Fixed, "finding%s fixed")
	return vd.withoutMisleadingPass()
}

const noNewProblems = "no new problems"

// withoutMisleadingPass does not let "no new problems" stand beside a failure or a warning.
func (vd verdict) withoutMisleadingPass() verdict {
	if vd.level().rank() < levelWarning.rank() {
		return vd
	}
	return slices.DeleteFunc(vd, func(f fact) bool { return f.phrase == noNewProblems })
}

// proposalVerdict joins what the checkers say of a proposal with what its runs say.
func (v *view) proposalVerdict(p *overlay.Proposal) verdict {
	if p.Rechecking {
		return verdict{{levelRunning, "checking again"}, {levelIdle, "files have changed"}}
	}
	vd := checkersVerdict(p)
	var latest *locatedRun
	for _, r := range v.runs {
		if r.ProposalID != p.ID || len(r.Profiles) == 0 {
			continue
		}
		run := v.runVerdict(r, r.Profiles)
		vd.add(run.level(), run.outcome())
		if r.ended() {
			latest = r
		}
	}
	if latest != nil {
		for _, phrase := range latest.testPhrases(api.CountTests(latest.Commands())) {
			vd.add(levelIdle, phrase)
		}
	}
	return vd.withoutMisleadingPass()
}

// proposalTitle sums a proposal up in one line.
func (v *view) proposalTitle(p *overlay.Proposal) string {
	return v.proposalVerdict(p).title("Patch " + v.byWhom(p.Root, p.Author))
}
