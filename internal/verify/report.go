package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
)

const (
	indent = "  "
	// maxListed bounds each list in a report.
	maxListed = 20
)

// A Line is one line of a report.
type Line struct {
	Text string
	// Status is set for a line that gives the outcome of the run, or of one command.
	Status    api.Status
	IsHeading bool
}

// Report returns a run as Markdown, without a final newline.
func Report(run *api.Run) string { return Text(Lines(run)) }

// Text joins lines.
func Text(lines []Line) string {
	return strings.Join(lists.Map(lines, func(line Line) string { return line.Text }), "\n")
}

// Lines returns the lines of Report.
func Lines(run *api.Run) []Line {
	lines := plain("verify: " + headline(run))
	if len(run.Profiles) > 0 {
		lines[0].Status = run.Status
	}
	lines = append(lines, plain(headLines(run)...)...)
	for _, profile := range run.Profiles {
		ran := 0
		var entries []Line
		for _, command := range profile.Commands {
			if hasRun(command) {
				ran++
			}
			entries = append(entries, Line{Text: commandLine(command), Status: command.Status})
			for _, detail := range failureDetails(command, run.Affected) {
				entries = append(entries, Line{Text: indent + detail})
			}
		}
		heading := fmt.Sprintf("## %s (%d/%d)", oneLine(profile.Name), ran, len(profile.Commands))
		if profileStatus(profile) == api.Passed {
			heading += " — all passed"
			entries = nil
		}
		lines = slices.Concat(lines, []Line{{}, {Text: heading, IsHeading: true}}, entries)
	}
	if run.Status == api.Running {
		same := "directory and patch"
		if run.Affected {
			same = "directory, patch and tests"
		}
		lines = append(lines, plain("", "The run goes on. Call verify again with the same "+same+" to get its result.")...)
	}
	return lines
}

func plain(texts ...string) []Line {
	return lists.Map(texts, func(text string) Line { return Line{Text: text} })
}

func hasRun(c api.Command) bool { return c.Status == api.Passed || c.Status == api.Failed }

// headLines stand between the verdict and the profiles.
func headLines(run *api.Run) []string {
	lines := []string{"Root: " + oneLine(string(run.Root))}
	if len(run.Profiles) == 0 {
		lines = append(lines, "Known markers: "+oneLine(strings.Join(run.Markers, ", ")))
	}
	lines = append(lines, listed(run.Notes, oneLine)...)
	if run.Patched && len(run.Profiles) > 0 {
		lines = append(lines, "Shadow run: the patch is applied in a private copy, not in the workspace.")
	}
	lines = append(lines, listed(run.Doubts, warning)...)
	lines = append(lines, testLines(run)...)
	// A missing secret can also be why a test fails on both sides.
	tests := run.Tests()
	anyFailure := run.Status == api.Failed || tests != nil && len(tests.FailedBefore) > 0
	if anyFailure && len(run.LeftOut) > 0 {
		lines = append(lines, "Secret files left out of the copy: "+strings.Join(listed(run.LeftOut, code), ", "))
	}
	return lines
}

// Step says what a run is doing, and how many of its commands lie behind it.
func Step(run *api.Run) api.Progress {
	step := api.Progress{Message: "Preparing"}
	for _, profile := range run.Profiles {
		for _, command := range profile.Commands {
			step.Total++
			if command.Status == api.Running {
				step.Message = oneLine(profile.Name + ": " + cmp.Or(Activity(command), command.Text))
			} else if command.Status != api.Pending {
				step.Done++
			}
		}
	}
	if step.Done == step.Total {
		step.Message = "Finishing"
	}
	return step
}

// Activity says what a running test runner is doing, as in "running the affected tests, 3 of 40". It is "" for other commands.
func Activity(c api.Command) string {
	if c.Step.Total == 0 {
		return c.Step.Message
	}
	return fmt.Sprintf("%s, %d of %d", c.Step.Message, min(c.Step.Done, c.Step.Total), c.Step.Total)
}

func headline(run *api.Run) string {
	if len(run.Profiles) == 0 {
		return "no matching profiles"
	}
	results := make([]string, len(run.Profiles))
	for i, profile := range run.Profiles {
		results[i] = oneLine(profile.Name) + " " + statusSymbol(profileStatus(profile))
	}
	return strings.ToUpper(string(run.Status)) + " — " + strings.Join(results, ", ")
}

// profileStatus is that of the first command that has not passed.
func profileStatus(p api.Profile) api.Status {
	if i := slices.IndexFunc(p.Commands, func(c api.Command) bool { return c.Status != api.Passed }); i >= 0 {
		return p.Commands[i].Status
	}
	return api.Passed
}

func statusSymbol(status api.Status) string {
	switch status {
	case api.Passed:
		return "✓"
	case api.Failed:
		return "✗"
	case api.Skipped, api.Cancelled:
		return "⏭"
	default:
		return "…"
	}
}

func commandLine(c api.Command) string {
	lead := "- " + statusSymbol(c.Status) + " " + code(c.Text) + " "
	switch c.Status {
	case api.Passed:
		return lead + seconds(c.Duration)
	case api.Failed:
		return lead + c.Ending + ", " + seconds(c.Duration)
	case api.Skipped:
		return lead + "— skipped after failure"
	case api.Running:
		line := lead + "— running for " + seconds(time.Since(c.Started))
		if activity := Activity(c); activity != "" {
			line += "; now " + activity
		}
		return line
	default:
		return lead + "— " + string(c.Status)
	}
}

func failureDetails(c api.Command, affected bool) (lines []string) {
	if c.Status != api.Failed {
		return nil
	}
	for _, item := range failureItems(c, affected) {
		lines = append(lines, "- "+item)
	}
	if len(c.Tail) > 0 {
		fence := backticks(strings.Join(c.Tail, "\n"), 3)
		lines = slices.Concat(lines, []string{fence}, c.Tail, []string{fence})
	}
	if c.Truncated {
		lines = append(lines, fmt.Sprintf("[truncated %d lines → %s]", c.Lines, oneLine(c.Log)))
	}
	if c.LogGap != "" {
		lines = append(lines, "("+oneLine(c.LogGap)+")")
	}
	return lines
}

func warning(d api.Doubt) string {
	return "Warning: this run may not test the patch. " + code(d.Subject) + " " + d.Reason + "."
}

func describe(f api.TestFailure) string {
	location := f.File
	for _, number := range []int{f.Line, f.Column} {
		if location == "" || number == 0 {
			break
		}
		location += fmt.Sprintf(":%d", number)
	}
	var parts []string
	for _, part := range []string{location, f.Test, f.Message} {
		if part != "" {
			parts = append(parts, code(part))
		}
	}
	return strings.Join(parts, " ")
}

func listed[T any](items []T, show func(T) string) []string {
	return listedUpTo(maxListed, items, show)
}

func listedUpTo[T any](most int, items []T, show func(T) string) []string {
	texts := lists.Map(items[:min(len(items), most)], show)
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return texts
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }
