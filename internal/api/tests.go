package api

import "cmp"

// Tests is what a test runner's own events tell of one command.
type Tests struct {
	// Total counts the suite's tests, and Ran those that were run for this answer.
	Total int `json:"total"`
	Ran   int `json:"ran"`
	// Broken holds the failures that the change causes or, in a run of all tests with no patch, every failure.
	Broken       []TestFailure `json:"broken"`
	FailedBefore []TestFailure `json:"failed_before"`
	Fixed        []TestFailure `json:"fixed"`
	// Flaky holds the tests that failed with the change, and then passed with it.
	Flaky []TestFailure `json:"flaky,omitempty"`
	// Untested holds the changed functions that no test runs.
	Untested []Function `json:"untested,omitempty"`
	// WhyAll says why every test was run though only the affected ones were asked for, as in "there was no record yet".
	WhyAll string `json:"why_all,omitempty"`
	// NotReached counts the tests that were given up, after others had hung or ended the process.
	NotReached int `json:"not_reached,omitempty"`
}

// Function is a function of the project. Its file is relative to the directory of the run.
type Function struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Tests adds up the tests of a run's commands. It returns nil if no runner told of any.
func (r *Run) Tests() (sum *Tests) {
	for _, profile := range r.Profiles {
		for _, command := range profile.Commands {
			if command.Tests != nil {
				sum = cmp.Or(sum, &Tests{})
				sum.add(command.Tests)
			}
		}
	}
	return sum
}

func (t *Tests) add(other *Tests) {
	t.Total += other.Total
	t.Ran += other.Ran
	t.NotReached += other.NotReached
	t.Broken = append(t.Broken, other.Broken...)
	t.FailedBefore = append(t.FailedBefore, other.FailedBefore...)
	t.Fixed = append(t.Fixed, other.Fixed...)
	t.Flaky = append(t.Flaky, other.Flaky...)
	t.Untested = append(t.Untested, other.Untested...)
	t.WhyAll = cmp.Or(t.WhyAll, other.WhyAll)
}
