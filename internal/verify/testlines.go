package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

// maxNamed bounds the lists that stand on one line, and the messages that stand for many broken tests.
const maxNamed = 10

// testLines says, for the head of a report, how many tests ran and what is to be known beyond the failures.
func testLines(run *api.Run) (lines []string) {
	if tests := run.Tests(); tests != nil {
		lines = slices.Concat(countLines(run, tests), nameLines(run, tests))
	}
	var whole []string
	for _, command := range run.Commands() {
		if run.Affected && command.Tests == nil && hasRun(command) {
			whole = append(whole, command.Text)
		}
	}
	if len(whole) > 0 {
		lines = append(lines, "Run whole, so an old failure counts too: "+strings.Join(listed(whole, code), ", ")+
			". Only the tests of pytest, unittest and Django can be chosen.")
	}
	return lines
}

func countLines(run *api.Run, tests *api.Tests) (lines []string) {
	if run.Affected {
		lines = append(lines, selectionLine(tests))
	}
	if tests.NotReached > 0 {
		lines = append(lines, text.Counted(tests.NotReached, "test")+" did not run, since the runner was ended.")
	}
	if len(tests.Broken) > 0 || !slices.ContainsFunc(run.Commands(), api.Command.FailsWithNothingNew) {
		return lines
	}
	// An old failure can stop the runner, and hide a new one.
	if run.Affected || tests.Ran < tests.Total || tests.Ran == 0 {
		return append(lines, "No failure is new, but the runner did not get through the tests, so one may be hidden.")
	}
	return append(lines, "No failing test is new. A run of all tests fails for old and flaky ones too; one of the affected tests does not.")
}

func selectionLine(tests *api.Tests) string {
	line := fmt.Sprintf("Affected tests: %d of %d ran", tests.Ran, tests.Total)
	if n := len(tests.Broken); n > 0 {
		line += ", with " + text.Counted(n, "new failure")
	}
	switch {
	case tests.WhyAll != "":
		return line + ". All were chosen, since " + oneLine(tests.WhyAll) + "."
	case tests.Ran+tests.NotReached < tests.Total && len(tests.Broken) == 0:
		return line + ". The others are not known to reach the change."
	}
	return line + "."
}

func nameLines(run *api.Run, tests *api.Tests) (lines []string) {
	add := func(title string, count int, names []string) {
		if count > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d): %s", title, count, strings.Join(names, ", ")))
		}
	}
	addTests := func(title string, list []api.TestFailure) {
		add(title, len(list), listedUpTo(maxNamed, list, func(f api.TestFailure) string { return code(shortened(f).ID) }))
	}
	if run.Patched {
		addTests("Failed before the patch too", tests.FailedBefore)
	} else { // The first run has nothing to compare with.
		addTests("Failing, but not known to be new", tests.FailedBefore)
	}
	addTests("Flaky, since they also passed", tests.Flaky)
	addTests("Passed before, and now skipped", tests.NewlySkipped)
	addTests("Fixed", tests.Fixed)
	untested := listedUpTo(maxNamed, tests.Untested, func(f api.Function) string {
		return code(fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Name))
	})
	add("Changed functions that no test was seen to run", len(tests.Untested), untested)
	return lines
}

// failureItems lists what a failed command has to show. Many broken tests mostly have few causes, so an affected run sums them up.
func failureItems(c api.Command, affected bool) []string {
	if !listsBrokenTests(c) {
		return listed(c.Failures, describe)
	}
	broken := c.Tests.Broken
	if !affected || len(broken) <= maxNamed {
		return listed(broken, func(f api.TestFailure) string { return describe(shortened(f)) })
	}
	byMessage := largestFirst(grouped(broken, func(f api.TestFailure) string { return f.Message }))
	var items []string
	left := len(broken)
	for _, alike := range byMessage[:min(len(byMessage), maxNamed)] {
		item := describe(shortened(alike[0]))
		if len(alike) > 1 {
			item += fmt.Sprintf(", and %d more with this message", len(alike)-1)
		}
		items = append(items, item)
		left -= len(alike)
	}
	if left > 0 {
		items = append(items, fmt.Sprintf("and %d more", left))
	}
	byFile := largestFirst(grouped(broken, func(f api.TestFailure) string { return f.File }))
	return append(items, "by file: "+strings.Join(listedUpTo(maxNamed, byFile, func(inFile []api.TestFailure) string {
		return fmt.Sprintf("%s %d", code(cmp.Or(inFile[0].File, "none")), len(inFile))
	}), ", "))
}

func largestFirst(groups [][]api.TestFailure) [][]api.TestFailure {
	slices.SortStableFunc(groups, func(a, b []api.TestFailure) int { return len(b) - len(a) })
	return groups
}
