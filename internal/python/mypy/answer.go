package mypy

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
)

// comparison makes an answer of what mypy says of a job's two sides.
type comparison struct {
	job           *check.Job
	before, after *outcome
	// earlier is the latest unpatched side of which mypy could check everything, or nil.
	earlier *outcome
	// settings holds the files that the patched side's runs read.
	settings []fspath.Abs
}

func (c comparison) fill(answer *check.Answer) error {
	answer.Version = c.after.version
	answer.Scope = api.ScopeWorkspace
	answer.Partial = c.after.stopped || !slices.Equal(c.after.omitted, c.before.omitted)
	c.cover(answer)

	after := c.after.messages
	if c.job.AsIs {
		after = lists.Filter(after, func(m message) bool { return c.job.InChanged(m.Finding) })
	} else {
		after = c.patchedMessages()
		answer.Before = findingsOf(slices.DeleteFunc(slices.Clone(c.before.messages), func(m message) bool { return m.File == "" }))
	}
	introduced := map[identity]bool{}
	for _, f := range finding.Compare(answer.Before, findingsOf(after), c.job.Revisions).Introduced {
		introduced[identityOf(f)] = true
	}
	blocks := false
	var ofUnknownAge []message
	for _, m := range after {
		switch {
		case !introduced[identityOf(m.Finding)]:
			answer.After = append(answer.After, m.Finding)
		case !c.mayBeOld(m):
			answer.After = append(answer.After, m.withNotes())
			blocks = blocks || m.Blocks()
		case m.Blocks() && !c.earlier.has(m):
			ofUnknownAge = append(ofUnknownAge, m)
		}
	}
	switch {
	case c.after.stopped && (!blocks || c.before.stopped && !c.job.AsIs):
		return &check.NotRunError{Reason: "it stops early, also without the patch: " + cause(c.after.messages)}
	case len(ofUnknownAge) > 0 && !blocks:
		return api.Failf(api.ToolFailed, "The patch mends what stopped mypy, which now finds %s on other lines, and cannot tell whether "+
			"the patch causes that: %s. Apply the mend on its own, and then check the rest.",
			text.Counted(len(ofUnknownAge), "error"), cause(ofUnknownAge))
	}
	return nil
}

// patchedMessages puts a cause of stopping that has no place on the first changed file.
func (c comparison) patchedMessages() []message {
	messages := slices.Clone(c.after.messages)
	// A project that has two modules of one name cannot be checking all its files at once, so a third breaks nothing.
	if len(c.before.duplicates) == 0 {
		messages = append(messages, c.after.duplicates...)
	}
	for i, m := range messages {
		if m.File == "" {
			messages[i].File = c.job.After.Rel(slices.Concat(c.job.Changed, c.job.Outside)[0])
			messages[i].Range = finding.FileStart()
		}
	}
	return messages
}

// mayBeOld reports whether a message is on a line that the patch leaves alone, in a file that mypy could not check before.
func (c comparison) mayBeOld(m message) bool {
	path := c.job.Root.Join(m.File)
	if c.job.AsIs || !c.before.stopped && !slices.Contains(c.before.omitted, path) {
		return false
	}
	_, kept := text.NewLineMap(c.job.Before.Tree().Content(path), c.job.After.Tree().Content(path)).Backward(m.Range.StartLine - 1)
	return kept
}

// cover says which of the changed files the answer is about.
func (c comparison) cover(answer *check.Answer) {
	answer.Checked = c.after.checked
	answer.Skipped = map[fspath.Abs]string{}
	for _, path := range c.job.Changed {
		wasChecked := slices.Contains(c.before.checked, path)
		switch {
		case slices.Contains(c.after.checked, path):
		case slices.Contains(c.settings, path), wasChecked && !c.job.After.Tree().Has(path):
			answer.Covered = append(answer.Covered, path)
		case c.after.stopped || slices.Contains(c.after.omitted, path):
			answer.Skipped[path] = "it stops before it has checked the file"
		case python.IsSource(path):
			answer.Skipped[path] = "the project does not have it check the file"
		}
	}
}

// cause words the last error, which is the one at which mypy stops.
func cause(messages []message) string {
	for _, m := range slices.Backward(messages) {
		switch {
		case !m.Blocks():
		case m.File == "":
			return strings.TrimSuffix(m.Message, ".")
		default:
			return fmt.Sprintf("%s:%d: %s", m.File, m.Range.StartLine, strings.TrimSuffix(m.Message, "."))
		}
	}
	return "it gives no reason"
}

func findingsOf(messages []message) []finding.Finding {
	return lists.Map(messages, func(m message) finding.Finding { return m.Finding })
}
