package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

// The texts that this file makes are not escaped yet: callers pass them through plainLabel or plainMessage.

const (
	maxCommandRunes = 60
	maxFailureRunes = 120
)

// headline sums up some of a run's profiles in one line.
func (r *locatedRun) headline(profiles []api.Profile) string {
	var names []string
	for _, profile := range profiles {
		names = append(names, oneLine(profile.Name, maxAuthorRunes))
	}
	subject := strings.Join(names, ", ")
	switch {
	case len(profiles) == 0:
		return "? No verify profile matches " + r.Root.OS()
	case r.proposal != nil:
		subject += " with the proposal by " + authorName(r.proposal.Author)
	case r.Patched:
		subject += " with a patch that is not applied"
	}
	sign, detail := r.outcome(profiles)
	return fmt.Sprintf("%s Verify %s: %s", sign, subject, detail)
}

func (r *locatedRun) outcome(profiles []api.Profile) (sign, detail string) {
	commands := commandsOf(profiles)
	passed := len(withStatus(commands, api.Passed))
	tally := fmt.Sprintf("%d of %s passed", passed, text.Counted(len(commands), "command"))
	if !r.ended() {
		return "…", runningPhrase(commands) + ", " + tally
	}
	counts := api.CountTests(commands)
	tally = strings.Join(append([]string{tally}, r.testPhrases(counts)...), ", ")
	failed := withStatus(commands, api.Failed)
	switch {
	case failsWithNothingNew(commands):
		return "⚠", "no new failure, " + tally
	case len(failed) > 0:
		return "✗", failurePhrase(failed) + ", " + tally
	case len(r.Doubts) > 0:
		doubt := r.Doubts[0]
		return "?", tally + ", but may miss the patch: " + oneLine(doubt.Subject, maxCommandRunes) + " " + doubt.Reason
	case r.Affected && counts != nil && (counts.Ran == 0 || counts.NotReached > 0):
		return "?", tally
	}
	return "✓", tally
}

func withStatus(commands []api.Command, status api.Status) []api.Command {
	return slices.DeleteFunc(slices.Clone(commands), func(c api.Command) bool { return c.Status != status })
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
	if v.outdated[r.ID] {
		return title + " (files have changed since)"
	}
	return title
}

func (v *view) lensTitle(r *locatedRun, profiles []api.Profile) string {
	if !r.ended() {
		return r.headline(profiles)
	}
	// Round(0) selects the wall clock, since the monotonic one stands still while a laptop sleeps.
	return v.withOutdatedNote(r, r.headline(profiles)+" · "+age(time.Since(r.Ended.Round(0))))
}

// runPhrase is what the latest runs of a proposal add to its verdict.
func (v *view) runPhrase(proposalID string) (phrase string) {
	whole, affected := v.latestRuns(proposalID)
	for _, r := range []*locatedRun{whole, affected} {
		if r != nil {
			sign, detail := r.outcome(r.Profiles)
			phrase += v.withOutdatedNote(r, fmt.Sprintf(" · %s Verify: %s", sign, detail))
		}
	}
	return phrase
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
