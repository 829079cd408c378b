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
	var passed, tests, others int
	var active, failed *api.Command
	for _, c := range commands {
		switch c.Status {
		case api.Passed:
			passed++
		case api.Running:
			active = &c
		case api.Failed:
			failed = cmp.Or(failed, &c)
		default:
		}
		for _, f := range c.Failures {
			if f.Test != "" {
				tests++
			} else {
				others++
			}
		}
	}
	tally := fmt.Sprintf("%d of %s passed", passed, text.Counted(len(commands), "command"))
	switch {
	case !r.ended() && active != nil:
		return "…", "running " + oneLine(active.Text, maxCommandRunes) + ", " + tally
	case !r.ended():
		return "…", "running, " + tally
	case failed == nil && len(r.Doubts) > 0:
		doubt := r.Doubts[0]
		return "?", tally + ", but may miss the patch: " + oneLine(doubt.Subject, maxCommandRunes) + " " + doubt.Reason
	case failed == nil:
		return "✓", tally
	}
	var parts []string
	if tests > 0 {
		parts = append(parts, text.Counted(tests, "failing test"))
	}
	if others > 0 {
		parts = append(parts, text.Counted(others, "problem"))
	}
	if len(parts) == 0 {
		parts = append(parts, fmt.Sprintf("%s failed (%s)", oneLine(failed.Text, maxCommandRunes), failed.Ending))
	}
	return "✗", strings.Join(append(parts, tally), ", ")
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

// runPhrase is what the latest run of a proposal adds to its verdict.
func (v *view) runPhrase(proposalID string) string {
	for _, r := range slices.Backward(v.runs) {
		if r.ProposalID != proposalID || len(r.Profiles) == 0 {
			continue
		}
		sign, detail := r.outcome(r.Profiles)
		return v.withOutdatedNote(r, fmt.Sprintf(" · %s Verify: %s", sign, detail))
	}
	return ""
}

func (f locatedFailure) description() string {
	what := cmp.Or(f.Test, oneLine(f.command.Text, maxCommandRunes)) + " failed"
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
