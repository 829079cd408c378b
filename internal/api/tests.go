package api

import (
	"cmp"
	"fmt"
)

// The values of the argument that says which tests to run.
const (
	AllTests      = "all"
	AffectedTests = "affected"
)

// WantsAffected reads the argument that says which tests to run. An empty one gives the default.
func WantsAffected(tests string, byDefault bool) (bool, error) {
	switch tests {
	case "":
		return byDefault, nil
	case AllTests, AffectedTests:
		return tests == AffectedTests, nil
	}
	return false, fmt.Errorf("tests is %.40q, and must be %s or %s", tests, AllTests, AffectedTests)
}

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
	// NewlySkipped holds the tests that passed without the change, and are now skipped or expected to fail, alone or with their file.
	NewlySkipped []TestFailure `json:"newly_skipped,omitempty"`
	// Deleted holds the other tests that passed without the change, and that it has deleted, renamed or moved.
	Deleted []TestFailure `json:"deleted,omitempty"`
	// Untested holds the changed functions that no test was seen to run. A process that a test starts may have run them.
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

// TestCounts holds the numbers of a Tests.
type TestCounts struct {
	Total        int `json:"total"`
	Ran          int `json:"ran"`
	Broken       int `json:"broken"`
	FailedBefore int `json:"failed_before"`
	Fixed        int `json:"fixed"`
	Flaky        int `json:"flaky"`
	NotReached   int `json:"not_reached"`
}

// Counts returns the numbers without the lists.
func (t *Tests) Counts() *TestCounts {
	return &TestCounts{
		Total: t.Total, Ran: t.Ran, NotReached: t.NotReached,
		Broken: len(t.Broken), FailedBefore: len(t.FailedBefore), Fixed: len(t.Fixed), Flaky: len(t.Flaky),
	}
}

// CountTests adds up the counts of some commands. It returns nil if none has any.
func CountTests(commands []Command) (sum *TestCounts) {
	for _, command := range commands {
		if c := command.Counts; c != nil {
			sum = cmp.Or(sum, &TestCounts{})
			sum.Total += c.Total
			sum.Ran += c.Ran
			sum.Broken += c.Broken
			sum.FailedBefore += c.FailedBefore
			sum.Fixed += c.Fixed
			sum.Flaky += c.Flaky
			sum.NotReached += c.NotReached
		}
	}
	return sum
}

// Tests adds up the tests of a run's commands. It returns nil if no runner told of any, or the run is another process's.
func (r *Run) Tests() (sum *Tests) {
	for _, command := range r.Commands() {
		if command.Tests != nil {
			sum = cmp.Or(sum, &Tests{})
			sum.add(command.Tests)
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
	t.NewlySkipped = append(t.NewlySkipped, other.NewlySkipped...)
	t.Deleted = append(t.Deleted, other.Deleted...)
	t.Fixed = append(t.Fixed, other.Fixed...)
	t.Flaky = append(t.Flaky, other.Flaky...)
	t.Untested = append(t.Untested, other.Untested...)
	t.WhyAll = cmp.Or(t.WhyAll, other.WhyAll)
}
