package verify

import (
	"fmt"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

// testLines says, for the head of a report, how many tests ran and what is to be known beyond the failures.
func testLines(run *api.Run) (lines []string) {
	if run.Affected {
		lines = affectedLines(run)
	}
	tests := run.Tests()
	if tests == nil {
		return lines
	}
	if tests.NotReached > 0 {
		lines = append(lines, text.Counted(tests.NotReached, "test")+" did not run, since the runner was ended.")
	}
	name := func(f api.TestFailure) string { return code(f.ID) }
	for _, list := range []struct {
		title string
		items []string
	}{
		{"Failed before the change too", listed(tests.FailedBefore, name)},
		{"Flaky, as they also passed", listed(tests.Flaky, name)},
		{"Fixed", listed(tests.Fixed, name)},
		{"No test runs", listed(tests.Untested, func(f api.Function) string { return code(fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Name)) })},
	} {
		if len(list.items) > 0 {
			lines = append(lines, list.title+": "+strings.Join(list.items, ", "))
		}
	}
	return lines
}

func affectedLines(run *api.Run) (lines []string) {
	switch tests := run.Tests(); {
	case tests == nil:
	case tests.WhyAll != "":
		lines = append(lines, fmt.Sprintf("Affected tests: all %d, since %s.", tests.Total, oneLine(tests.WhyAll)))
	default:
		lines = append(lines, fmt.Sprintf("Affected tests: %d of %d. The others cannot reach the change, and were not run.", tests.Ran, tests.Total))
	}
	var whole []string
	for _, profile := range run.Profiles {
		for _, command := range profile.Commands {
			if command.Tests == nil && (command.Status == api.Passed || command.Status == api.Failed) {
				whole = append(whole, command.Text)
			}
		}
	}
	if len(whole) > 0 {
		lines = append(lines, "Run whole, since only the tests of pytest, unittest and Django can be chosen: "+strings.Join(listed(whole, code), ", "))
	}
	return lines
}
