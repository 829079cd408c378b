package lsp

import (
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
)

type runSummary struct {
	verdictSummary

	Author     *string          `json:"author"`
	ID         string           `json:"id"`
	Root       fspath.Abs       `json:"root"`
	Status     api.Status       `json:"status"`
	Title      string           `json:"title"`
	Started    time.Time        `json:"started"`
	Ended      *time.Time       `json:"ended"`
	Outdated   bool             `json:"outdated"`
	Patched    bool             `json:"patched"`
	ProposalID *string          `json:"proposalId"`
	Commands   []commandSummary `json:"commands"`
	Failures   []failureSummary `json:"failures"`
	Affected   bool             `json:"affected"`
	// Tests is null if no runner has told of any.
	Tests *testCounts `json:"tests"`
	// NothingNew says that the run has failed, but only for old failures and flaky tests.
	NothingNew bool `json:"nothingNew"`
}

type testCounts struct {
	Total        int `json:"total"`
	Ran          int `json:"ran"`
	Broken       int `json:"broken"`
	FailedBefore int `json:"failedBefore"`
	Fixed        int `json:"fixed"`
	Flaky        int `json:"flaky"`
	NotReached   int `json:"notReached"`
}

type commandSummary struct {
	Profile string     `json:"profile"`
	Text    string     `json:"text"`
	Status  api.Status `json:"status"`
	Ending  *string    `json:"ending"`
	Log     *string    `json:"log"`
}

type failureSummary struct {
	Test     *string `json:"test"`
	Message  string  `json:"message"`
	Path     *string `json:"path"`
	Log      *string `json:"log"`
	Location any     `json:"location"`
}

func (v *view) runSummary(r *locatedRun) runSummary {
	s := runSummary{
		verdictSummary: v.verdictSummary(r.Root, v.runVerdict(r, r.Profiles)),
		ID:             r.ID,
		Root:           r.Root,
		Status:         r.Status,
		Title:          v.runTitle(r, r.Profiles),
		Started:        r.Started,
		Outdated:       v.isOutdated(r),
		Patched:        r.Patched,
		ProposalID:     orNull(r.ProposalID),
		Commands:       []commandSummary{},
		Failures:       []failureSummary{},
		Affected:       r.Affected,
		Tests:          (*testCounts)(api.CountTests(r.Commands())),
	}
	if r.proposal != nil {
		s.Author = new(v.distinctAuthor(r.Root, r.proposal.Author))
	}
	if r.ended() {
		s.Ended = &r.Ended
		s.NothingNew = failsWithNothingNew(r.Commands())
	}
	for _, profile := range r.Profiles {
		for _, c := range profile.Commands {
			s.Commands = append(s.Commands, commandSummary{
				redact.Printable(profile.Name), redact.Printable(c.Text), c.Status, orNull(c.Ending), orNull(c.Log),
			})
		}
	}
	for _, f := range r.failures {
		entry := failureSummary{
			Test: orNull(redact.Printable(f.Test)), Message: redact.Printable(f.Message),
			Path: orNull(f.File), Log: orNull(f.command.Log),
		}
		if f.path != "" {
			entry.Location = v.findingLocation(f.path, f.file, *f.line)
		}
		s.Failures = append(s.Failures, entry)
	}
	return s
}
