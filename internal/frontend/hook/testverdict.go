package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/verify"
)

const (
	maxTestIDBytes = 150

	ranConfined = "The tests ran confined, on a copy: they could write only there, and had no network but loopback."
)

// noteVerdict passes over the broken tests in seen, since a project and one around it may both run them.
func (r *run) noteVerdict(dir fspath.Abs, v verify.Verdict, seen map[string]bool) {
	if v.Error != "" {
		r.testsDidNotRun(v.Error)
	}
	for _, gap := range v.Gaps {
		r.addTestGap(gap)
	}
	for _, f := range differentFirst(v.Tests.Broken) {
		place := r.shown(dir.Resolve(f.File))
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		if key := place + " " + f.Test; !seen[key] {
			seen[key] = true
			r.add(1, describeBroken(f, place))
			f.Message = r.line(f.Message)
			r.tests.Broken = append(r.tests.Broken, turn.BrokenTest{TestFailure: f, Dir: dir})
		}
	}
	if len(v.Tests.Broken) > 0 && v.Confined && !slices.Contains(r.help, ranConfined) {
		r.help = append(r.help, ranConfined)
	}
	if old := v.Tests.FailedBefore; len(old) > 0 {
		r.notifyOfTestGap(describeOldFailures(old, v.Confined, r.count == 0))
	}
	if skipped := v.Tests.NewlySkipped; len(skipped) > 0 {
		r.notifyOfTestGap("this turn turned off " + text.Counted(len(skipped), "test") + " that passed before: " + testNames(skipped))
	}
	if deleted := v.Tests.Deleted; len(deleted) > 0 {
		r.notifyOfTestGap("this turn deleted or renamed " + text.Counted(len(deleted), "test") + " that passed before: " + testNames(deleted))
	}
}

// noteUnfinished is given the last verdict on a part of the same changes.
func (r *run) noteUnfinished(ctx context.Context, err error, earlier verify.Verdict) {
	gap := "the tests are unfinished; they go on in the background, and the next stop judges these changes again"
	if ctx.Err() == nil {
		gap = "the tests are unfinished: " + err.Error()
	}
	r.gaps = slices.Insert(r.gaps, 0, gap)
	r.tests.Gaps = append(r.tests.Gaps, r.line(gap))
	if broken := earlier.Tests.Broken; len(broken) > 0 {
		r.notify("the last run that finished found " + text.Counted(len(broken), "broken test") + ": " + testNames(broken))
	}
}

// noteFixed tells editors of the tests that an earlier turn may have broken, and that pass again.
func (r *run) noteFixed(ctx context.Context, dir fspath.Abs, fixed []api.TestFailure) {
	r.succeeded(ctx, r.turn.MendTests(context.WithoutCancel(ctx), func(broken turn.BrokenTest) bool {
		return broken.Dir == dir && slices.ContainsFunc(fixed, func(f api.TestFailure) bool { return f.ID == broken.ID })
	}))
}

func (r *run) testsDidNotRun(reason string) {
	r.addTestGap("the tests did not run: " + reason)
}

func (r *run) addTestGap(gap string) {
	r.gaps = append(r.gaps, gap)
	r.tests.Gaps = append(r.tests.Gaps, r.line(gap))
}

// notifyOfTestGap is addTestGap for what only the person need hear.
func (r *run) notifyOfTestGap(gap string) {
	r.notify(gap)
	r.tests.Gaps = append(r.tests.Gaps, strings.TrimPrefix(r.line(gap), "not checked: "))
}

func describeBroken(f api.TestFailure, place string) string {
	if f.File == "" && f.Test == "" {
		return "broken test run in " + place + ": " + f.Message
	}
	return fmt.Sprintf("%s broken test (%s): %s", place, text.ClipJSON(f.ID, maxTestIDBytes), f.Message)
}

// describeOldFailures leaves out the names beside a block, where they would be taken for the turn's.
func describeOldFailures(old []api.TestFailure, confined, withNames bool) string {
	sentence := "not checked: " + text.Counted(len(old), "test") + " that failed without this turn's changes too"
	if confined {
		sentence += ", perhaps only for being confined, which `shadowlens verify` is not"
	}
	if withNames {
		sentence += ": " + testNames(old)
	}
	return sentence
}

func testNames(tests []api.TestFailure) string {
	return text.Listed(lists.Map(tests, func(f api.TestFailure) string { return f.ID }), summary.MaxNamed)
}

// differentFirst puts one failure with each message ahead of the rest, since only a few are listed.
func differentFirst(failures []api.TestFailure) []api.TestFailure {
	var firsts, rest []api.TestFailure
	messages := map[string]bool{}
	for _, f := range failures {
		if messages[f.Message] {
			rest = append(rest, f)
		} else {
			firsts = append(firsts, f)
		}
		messages[f.Message] = true
	}
	return append(firsts, rest...)
}
