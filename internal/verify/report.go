package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/redact"
)

const (
	indent = "  "
	// maxListed bounds each list in a report.
	maxListed = 20
)

// Report returns a run as Markdown, without a final newline.
func Report(run *api.Run) string {
	lines := []string{"verify: " + headline(run), "Root: " + oneLine(string(run.Root))}
	if len(run.Profiles) == 0 {
		lines = append(lines, "Known markers: "+oneLine(strings.Join(run.Markers, ", ")))
	}
	lines = append(lines, listed(run.Notes, oneLine)...)
	if run.Patched && len(run.Profiles) > 0 {
		lines = append(lines, "Shadow run: the patch is applied in a private copy, not in the workspace.")
	}
	lines = append(lines, listed(run.Doubts, warning)...)
	lines = append(lines, testLines(run)...)
	if run.Status == api.Failed && len(run.LeftOut) > 0 {
		lines = append(lines, "Secret files left out of the copy: "+strings.Join(listed(run.LeftOut, code), ", "))
	}
	for _, profile := range run.Profiles {
		ran := 0
		var entries []string
		for _, command := range profile.Commands {
			if command.Status == api.Passed || command.Status == api.Failed {
				ran++
			}
			entries = append(entries, commandLines(command)...)
		}
		heading := fmt.Sprintf("## %s (%d/%d)", oneLine(profile.Name), ran, len(profile.Commands))
		if profileStatus(profile) == api.Passed {
			heading += " — all passed"
			entries = nil
		}
		lines = append(append(lines, "", heading), entries...)
	}
	if run.Status == api.Running {
		lines = append(lines, "", "The run goes on. Call verify again with the same directory and patch to get its result.")
	}
	return strings.Join(lines, "\n")
}

// Step says what a run is doing, and how many of its commands lie behind it.
func Step(run *api.Run) (message string, done, total int) {
	message = "Preparing"
	for _, profile := range run.Profiles {
		for _, command := range profile.Commands {
			total++
			if command.Status == api.Running {
				message = oneLine(profile.Name + ": " + command.Text)
				if step := command.Step; step.Total > 0 {
					message += fmt.Sprintf(" (%s, %d of %d)", step.Message, step.Done, step.Total)
				}
			} else if command.Status != api.Pending {
				done++
			}
		}
	}
	if done == total {
		message = "Finishing"
	}
	return message, done, total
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

func commandLines(c api.Command) []string {
	lead := "- " + statusSymbol(c.Status) + " " + code(c.Text) + " "
	switch c.Status {
	case api.Passed:
		return []string{lead + seconds(c.Duration)}
	case api.Failed:
		lines := []string{lead + c.Ending + ", " + seconds(c.Duration)}
		for _, line := range failureDetails(c) {
			lines = append(lines, indent+line)
		}
		return lines
	case api.Skipped:
		return []string{lead + "— skipped after failure"}
	case api.Running:
		return []string{lead + "— running for " + seconds(time.Since(c.Started))}
	default:
		return []string{lead + "— " + string(c.Status)}
	}
}

func failureDetails(c api.Command) (lines []string) {
	for _, item := range listed(c.Failures, describe) {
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

func listed[T any](items []T, show func(T) string) (texts []string) {
	for _, item := range items[:min(len(items), maxListed)] {
		texts = append(texts, show(item))
	}
	if len(items) > maxListed {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return texts
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }

func oneLine(text string) string { return redact.Printable(strings.ReplaceAll(text, "\n", `\n`)) }

// code returns a code span that nothing in the text can end.
func code(text string) string {
	text = oneLine(text)
	quote := backticks(text, 1)
	if len(quote) > 1 {
		text = " " + text + " "
	}
	return quote + text + quote
}

// backticks returns a row of at least so many backticks, longer than any in the text.
func backticks(text string, least int) string {
	row := strings.Repeat("`", least)
	for strings.Contains(text, row) {
		row += "`"
	}
	return row
}
