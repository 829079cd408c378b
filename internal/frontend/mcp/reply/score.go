package reply

import (
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/summary"
)

// tally sums points, and keeps the reason for each.
type tally struct {
	points  int
	reasons []string
}

func (t *tally) add(points int, reason string) {
	if points > 0 {
		t.points += points
		t.reasons = append(t.reasons, reason)
	}
}

func (t *tally) addIf(applies bool, points int, reason string) {
	if applies {
		t.add(points, reason)
	}
}

func (f *facts) risk() Risk {
	t := tally{reasons: []string{}}
	// A tool that is absent and one that crashed leave the same gap.
	t.addIf(f.failedWith(api.KindTooling), 30, "a required tool gave no result")
	t.addIf(f.Failure != nil && !f.failedWith(api.KindTooling), 100, "stopped early")
	t.addIf(f.errors > 0, min(65, 30+10*f.errors), text.Counted(f.errors, "error"))
	t.add(min(15, 3*f.warnings), text.Counted(f.warnings, "warning"))
	t.add(sizeRisk(f.PatchBytes, 10_000, 50_000, 200_000), fmt.Sprintf("patch of %d KB", f.PatchBytes/1000))
	t.add(sizeRisk(f.ChangedFiles, 10, 20, 50), text.Counted(f.ChangedFiles, "changed file"))

	score := min(t.points, 100)
	return Risk{Score: score, Level: []string{"low", "medium", "high", "critical"}[min(score/25, 3)], Factors: t.reasons}
}

func sizeRisk(size, large, larger, largest int) int {
	switch {
	case size > largest:
		return 20
	case size > larger:
		return 10
	case size > large:
		return 5
	default:
		return 0
	}
}

// confidence leaves the result's notes, which have no bound, for the fitter to add to the factors.
func (f *facts) confidence(risk int) Confidence {
	doubt := tally{reasons: []string{}}
	doubt.addIf(f.Mode == config.Quick, 15, "quick_mode: only the changed files were checked")
	doubt.add(min(35, 10*len(f.blockers)), fmt.Sprintf("blockers: %d", len(f.blockers)))
	doubt.add(min(30, risk/3), fmt.Sprintf("risk: %d", risk))
	doubt.addIf(slices.ContainsFunc(f.Checks, api.CheckStatus.Unfinished) || f.failedWith(api.KindTooling), 30,
		"incomplete_check: a required check did not finish")
	doubt.addIf(f.NothingChecked(), 60, "nothing_checked: no checker covers the changed files")
	doubt.addIf(f.timedOut(), 35, "timeout: a deadline passed")
	if note, cut := summary.OutputCut(f.Result); cut {
		doubt.add(10, note.String())
	}

	if gaps := summary.GapNames(f.NotChecked); gaps != "" && f.Failure == nil {
		doubt.reasons = append(doubt.reasons, "not_checked: "+gaps)
	}

	c := Confidence{Score: max(95-doubt.points, 0), Level: "high", Factors: doubt.reasons}
	switch {
	case f.decision == api.RejectRequest:
		c.Score = max(c.Score, 75)
		c.Rationale = []string{"The request breaks a fixed rule."}
	case f.Failure != nil:
		c.Rationale = []string{"The patch's effect is unknown."}
	case f.NothingChecked():
		c.Rationale = []string{"No checker looked at the patch."}
	case f.NothingChanged():
		c.Rationale = []string{"No check was required."}
	default:
		c.Rationale = []string{"Every required check finished."}
	}
	switch {
	case c.Score < 40:
		c.Level = "low"
	case c.Score < 75:
		c.Level = "medium"
	}
	return c
}
