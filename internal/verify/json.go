package verify

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// The order of these types' fields is part of the interface.
type (
	jsonReport struct {
		Verdict api.Status `json:"verdict"`
		// Tests is null if no runner told of any.
		Tests *JSONTests `json:"tests"`
		Run   *api.Run   `json:"run"`
	}
	// JSONTests is what the command line prints of a run's tests. No list is cut, and none is null.
	JSONTests struct {
		Total        int            `json:"total"`
		Ran          int            `json:"ran"`
		Broken       []jsonFailure  `json:"broken"`
		FailedBefore []jsonFailure  `json:"failed_before"`
		Fixed        []jsonFailure  `json:"fixed"`
		Flaky        []jsonFailure  `json:"flaky"`
		Untested     []api.Function `json:"untested"`
		WhyAll       string         `json:"why_all,omitempty"`
		NotReached   int            `json:"not_reached,omitempty"`
	}
	jsonFailure struct {
		ID      string `json:"id"`
		File    string `json:"file"`
		Line    int    `json:"line"`
		Message string `json:"message"`
	}
)

// JSON returns a run as one line, without a final newline. The tests stand once, ahead of the commands that ran them.
func JSON(run *api.Run) []byte {
	report := jsonReport{Verdict: run.Status, Tests: TestsOf(run), Run: cloneRun(run)}
	for _, profile := range report.Run.Profiles {
		for i, command := range profile.Commands {
			profile.Commands[i].Counts = nil
			if listsBrokenTests(command) {
				profile.Commands[i].Failures = nil
			}
		}
	}
	return text.CompactJSON(report)
}

// TestsOf returns nil if no runner told of any tests.
func TestsOf(run *api.Run) *JSONTests {
	t := run.Tests()
	if t == nil {
		return nil
	}
	return &JSONTests{
		Total: t.Total, Ran: t.Ran, WhyAll: t.WhyAll, NotReached: t.NotReached,
		Untested: append([]api.Function{}, t.Untested...),
		Broken:   jsonFailures(t.Broken), FailedBefore: jsonFailures(t.FailedBefore),
		Fixed: jsonFailures(t.Fixed), Flaky: jsonFailures(t.Flaky),
	}
}

func jsonFailures(failures []api.TestFailure) []jsonFailure {
	return lists.Map(failures, func(f api.TestFailure) jsonFailure { return jsonFailure{f.ID, f.File, f.Line, f.Message} })
}
