package summary

import (
	"fmt"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
)

// MaxNamed is how many files or tests a sentence names before it counts the rest.
const MaxNamed = 3

// WhenProposalsEnd follows the refusal of an unknown proposal's id.
const WhenProposalsEnd = "a proposal ends when it is replaced or dismissed, when it is written or no longer fits, and after 30 minutes"

// Rule names a finding's checker and code, as in "ruff F401".
func Rule(f finding.Finding) string { return strings.TrimSpace(string(f.Source) + " " + f.Code) }

// Place gives the start of a finding, as in "app.py:3:1".
func Place(f finding.Finding) string {
	return fmt.Sprintf("%s:%d:%d", f.File, f.Range.StartLine, f.Range.StartColumn)
}

// FindingLine describes a finding at a place, as in "app.py:3:1 warning (ruff F401): os is unused".
func FindingLine(place string, f finding.Finding) string {
	return fmt.Sprintf("%s %s (%s): %s", place, f.Severity, Rule(f), f.Message)
}

// SuppressionLine describes a suppression, as in "app.py:3 # noqa".
func SuppressionLine(s api.Suppression) string {
	return fmt.Sprintf("%s:%d %s", s.File, s.Line, s.Text)
}

// FirstOf returns a line for each of the first few items, and one that counts the rest.
func FirstOf[T any](items []T, most int, line func(T) string) []string {
	return WithRest(lists.Map(items[:min(len(items), most)], line), len(items))
}

// WithRest adds a line such as "and 3 more" if the lines are fewer than a total.
func WithRest(lines []string, total int) []string {
	if rest := total - len(lines); rest > 0 {
		return append(lines, fmt.Sprintf("and %d more", rest))
	}
	return lines
}

// Step describes how far some work has come, as in "Checking (2/5)".
func Step(step api.Progress) string {
	if step.Total == 0 {
		return step.Message
	}
	return fmt.Sprintf("%s (%d/%d)", step.Message, step.Done, step.Total)
}
