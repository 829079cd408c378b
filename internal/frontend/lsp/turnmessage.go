package lsp

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// message is what a person would tell the agent of its turn.
func (t *shownTurn) message() string {
	advice := slices.DeleteFunc(slices.Clone(t.diff.Introduced), finding.Finding.Blocks)
	var tests []string
	if t.tests != nil {
		tests = lists.Map(t.tests.failures, describeTestPlace)
	}
	sections := slices.Concat(
		section("Please fix these new problems:", lists.Map(summary.SevereFirst(summary.Blocking(t.diff.Introduced)), describeFinding)),
		section("These tests passed before, and now fail:", tests),
		section("These suppressions are new. Please fix their causes instead, or say why they are needed:",
			lists.Map(t.diff.Suppressions, summary.SuppressionLine)),
		section("Advice, which blocks nothing:", lists.Map(advice, describeFinding)),
		section("Not checked:", lists.Map(t.gaps(), describeGap)),
	)
	opening := fmt.Sprintf("shadowlens compared %s with its state before your changes: %s.", t.Root, t.verdict().outcome())
	if t.isChecking || t.tests != nil && t.areTestsOutdated() {
		opening += " Some of this may be out of date."
	}
	return strings.Join(append([]string{oneLine(opening, maxMessageRunes)}, sections...), "\n\n") + "\n"
}

// section returns a list under its heading, or nothing for an empty one.
func section(heading string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	lines := summary.FirstOf(items, summary.MaxListed, func(item string) string { return "- " + oneLine(item, maxMessageRunes) })
	return []string{heading + "\n" + strings.Join(lines, "\n")}
}

func describeFinding(f finding.Finding) string { return summary.FindingLine(summary.Place(f), f) }

func describeTestPlace(f locatedFailure) string {
	if f.Line == 0 {
		return f.File + " " + f.description()
	}
	return fmt.Sprintf("%s:%d %s", f.File, f.Line, f.description())
}

func describeGap(gap gapSummary) string {
	if gap.Path == nil {
		return gap.Reason
	}
	return string(*gap.Path) + ": " + gap.Reason
}
