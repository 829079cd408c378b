package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// The texts that this file makes are not escaped yet: callers pass them through plainLabel or plainMessage.

const (
	maxCommandRunes = 60
	maxFailureRunes = 120

	outdatedNote = " (files have changed since)"
)

// runTitle sums up some of a run's profiles in one line.
func (v *view) runTitle(r *locatedRun, profiles []api.Profile) string {
	if len(profiles) == 0 {
		return "? No verify profile matches " + r.Root.OS()
	}
	names := lists.Map(profiles, func(p api.Profile) string { return oneLine(p.Name, maxAuthorRunes) })
	subject := "Verify " + strings.Join(names, ", ")
	switch {
	case r.proposal != nil:
		subject += " with the proposal by " + v.distinctAuthor(r.Root, r.proposal.Author)
	case r.Patched:
		subject += " with a patch that is not applied"
	}
	return v.runVerdict(r, profiles).title(subject + v.inFolder(r.Root))
}

func (v *view) runVerdict(r *locatedRun, profiles []api.Profile) (vd verdict) {
	commands := commandsOf(profiles)
	passed := len(withStatus(commands, api.Passed))
	tally := fmt.Sprintf("%d of %s passed", passed, text.Counted(len(commands), "command"))
	if !r.ended() {
		return verdict{{levelRunning, runningPhrase(commands)}, {levelIdle, tally}}
	}
	counts := api.CountTests(commands)
	failed := withStatus(commands, api.Failed)
	switch {
	case failsWithNothingNew(commands):
		vd.add(levelWarning, "no new failure")
	case len(failed) > 0:
		vd.add(levelFailed, failurePhrase(failed))
	case len(r.Doubts) > 0:
		vd.add(levelUnchecked, "tests may miss the patch")
		vd.add(levelPassed, oneLine(r.Doubts[0].Subject, maxCommandRunes)+" "+r.Doubts[0].Reason)
	case passed == 0 || r.Affected && counts != nil && counts.Ran == 0:
		vd.add(levelUnchecked, "no test ran")
	case passed < len(commands) || counts != nil && counts.NotReached > 0:
		vd.add(levelUnchecked, "not all tests ran")
	}
	if v.isOutdated(r) {
		vd.add(levelUnchecked, "out of date")
	}
	vd.add(levelPassed, tally)
	for _, phrase := range r.testPhrases(counts) {
		vd.add(levelIdle, phrase)
	}
	return vd
}

func withStatus(commands []api.Command, status api.Status) []api.Command {
	return lists.Filter(commands, func(c api.Command) bool { return c.Status == status })
}

// failsWithNothingNew reports whether commands have failed, and all of them only for old failures and flaky tests.
func failsWithNothingNew(commands []api.Command) bool {
	failed := withStatus(commands, api.Failed)
	return len(failed) > 0 && !slices.ContainsFunc(failed, func(c api.Command) bool { return !c.FailsWithNothingNew() })
}

// runningPhrase leaves out how far a runner has come, since each change costs a lens refresh.
func runningPhrase(commands []api.Command) string {
	active := withStatus(commands, api.Running)
	if len(active) == 0 {
		return "running"
	}
	return cmp.Or(active[0].Step.Message, "running "+oneLine(active[0].Text, maxCommandRunes))
}

func failurePhrase(failed []api.Command) string {
	var tests, others, unlisted int
	for _, c := range failed {
		for _, f := range c.Failures {
			if f.Test != "" {
				tests++
			} else {
				others++
			}
		}
		if c.Counts != nil {
			unlisted += max(c.Counts.Broken-len(c.Failures), 0)
		}
	}
	switch {
	case unlisted > 0:
		return text.Counted(tests+others+unlisted, "failure")
	case tests > 0 && others > 0:
		return text.Counted(tests, "failing test") + ", " + text.Counted(others, "problem")
	case tests > 0:
		return text.Counted(tests, "failing test")
	case others > 0:
		return text.Counted(others, "problem")
	case failed[0].WasNotFound():
		return "command not found: " + oneLine(failed[0].Text, maxCommandRunes)
	}
	return fmt.Sprintf("%s failed (%s)", oneLine(failed[0].Text, maxCommandRunes), failed[0].Ending)
}

// testPhrases say which tests the outcome is for, and count the failures that are not marked.
func (r *locatedRun) testPhrases(counts *api.TestCounts) (phrases []string) {
	switch {
	case counts == nil:
		return nil
	case r.Affected:
		phrases = append(phrases, fmt.Sprintf("affected tests only (%d of %d)", counts.Ran, counts.Total))
	case counts.Ran < counts.Total:
		phrases = append(phrases, fmt.Sprintf("%d of %d tests ran", counts.Ran, counts.Total))
	}
	add := func(n int, what string) {
		if n > 0 {
			phrases = append(phrases, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(counts.NotReached, "given up")
	add(counts.FailedBefore, "failed before")
	add(counts.Flaky, "flaky")
	add(counts.Fixed, "fixed")
	return phrases
}

// age changes at most once a minute, since each change costs a lens refresh.
func age(since time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", since/time.Minute)
	case since < day:
		return fmt.Sprintf("%d h ago", since/time.Hour)
	}
	return text.Counted(int(since/day), "day") + " ago"
}

// withOutdatedNote adds to a text about a run that the run is out of date, if it is.
func (v *view) withOutdatedNote(r *locatedRun, title string) string {
	if v.isOutdated(r) {
		return title + outdatedNote
	}
	return title
}

func (v *view) lensTitle(r *locatedRun, profiles []api.Profile) string {
	if !r.ended() {
		return v.runTitle(r, profiles)
	}
	return v.withOutdatedNote(r, v.runTitle(r, profiles)+" · "+age(clock.Age(r.Ended)))
}

func (f locatedFailure) description() string {
	what := cmp.Or(f.Test, oneLine(f.command.Text, maxCommandRunes)) + " failed"
	if f.Test == "" && f.ID != "" && f.File != "" {
		what = f.File + " failed to load"
	}
	if f.Message == "" {
		return what
	}
	return what + ": " + f.Message
}

// prefix starts a text about a failure that only a patch has shown.
func (r *locatedRun) prefix() string {
	switch {
	case r.proposal != nil:
		return "Proposed patch: "
	case r.Patched:
		return "Unapplied patch: "
	}
	return ""
}
