// Package record holds what each test of a project reached in one state of its files, and how it ended.
// A Store keeps records in the user's cache.
package record

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/suite"
)

// Kind says what a Site is.
type Kind string

// The kinds of site. A file's name is relative to the top of the copy.
const (
	// Function is a function that was entered, in the file Name at Line.
	Function Kind = "function"
	// Module is a Python file that was executed.
	Module Kind = "module"
	// Handed is a module that was imported by name, or loaded by hand. Whoever holds it may read any of its names.
	Handed Kind = "handed"
	// File was read, and Directory listed.
	File      Kind = "file"
	Directory Kind = "directory"
	// Variable is an environment variable that the project's own code read.
	Variable Kind = "variable"
	// Unknown stands for all that the recorder could not follow, such as another process.
	Unknown Kind = "unknown"
)

// Site is one thing that running code can reach.
type Site struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	Line int    `json:"line"`
}

// Reach holds indexes into a record's Sites, sorted.
type Reach []int32

// Outcome is how a test ended.
type Outcome string

// The outcomes. An expected failure counts as skipped or passed.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Subject says what a Test is about, since more than tests can fail.
type Subject string

// The subjects.
const (
	OneTest Subject = "test"
	// TestModule is a file whose tests could not be collected.
	TestModule Subject = "module"
	// WholeRun is a failure that leaves it unknown which tests there are, as in a conftest.
	WholeRun Subject = "run"
	// Import is a changed module, imported after the tests. No record keeps it.
	Import Subject = "import"
	// ExitStatus is a runner that failed though no test did.
	ExitStatus Subject = "exit"
)

// Test is one test as it last ran.
type Test struct {
	ID      string
	Subject Subject
	// File is empty for a test that is defined outside the project.
	File     fspath.Rel
	Outcome  Outcome
	Line     int
	Message  string
	Duration time.Duration
	Hung     bool
	// NeedsFile says that the test passes only after others of its file.
	NeedsFile bool
	Reach     Reach
}

// Failed reports whether there is a test, and it failed.
func (t *Test) Failed() bool { return t != nil && t.Outcome == Failed }

// StartUp is the key of Record.Shared for what ran outside any test, fixture or import.
const StartUp fspath.Rel = ""

// State is all that a record holds for.
type State struct {
	Files map[fspath.Rel]suite.Hash
	// Packages stands for the interpreter, what is installed, and the variables that steer the runner.
	Packages suite.Hash
	// Variables holds the hashes of the variables among the record's sites.
	Variables map[string]suite.Hash
}

// Record is immutable once it is saved.
type Record struct {
	State
	Sites []Site
	Tests []*Test
	// Shared holds what ran while each file was imported or collected. Its effects outlast any one test.
	Shared map[fspath.Rel]Reach
	// Unclaimed holds what only such tests reached as have since changed or gone.
	// They may have filled a cache, in which case another test now does so unseen.
	Unclaimed Reach
	// Overhead is the longest that starting up, collecting or a test's fixtures took.
	Overhead time.Duration
	// StillBroken holds the tests that a run without a patch has reported as broken, and that have not passed since.
	StillBroken []string
}

// ByID returns the tests by their ids.
func (r *Record) ByID() map[string]*Test {
	tests := make(map[string]*Test, len(r.Tests))
	for _, test := range r.Tests {
		tests[test.ID] = test
	}
	return tests
}

// Failures returns the tests that failed.
func (r *Record) Failures() []*Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t *Test) bool { return !t.Failed() })
}

// IsIncomplete reports whether the runner failed before it had found all the tests.
func (r *Record) IsIncomplete() bool {
	return slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Subject == WholeRun })
}

// Count returns the number of real tests.
func (r *Record) Count() (count int) {
	for _, test := range r.Tests {
		if test.Subject == OneTest {
			count++
		}
	}
	return count
}

// Reached reports, for each of the Sites, whether a test, an import or the start-up reached it.
func (r *Record) Reached() []bool {
	reached := make([]bool, len(r.Sites))
	mark := func(reach Reach) {
		for _, i := range reach {
			reached[i] = true
		}
	}
	for _, test := range r.Tests {
		mark(test.Reach)
	}
	for _, reach := range r.Shared {
		mark(reach)
	}
	return reached
}

// Doubt notes that a test may reach anything, so that the next change runs it again.
func (r *Record) Doubt(test *Test) {
	unknown := Site{Kind: Unknown}
	if !slices.Contains(r.Sites, unknown) {
		r.Sites = append(r.Sites, unknown)
	}
	test.Reach = lists.Union(test.Reach, Reach{int32(slices.Index(r.Sites, unknown))})
}

// ChangedFiles returns the files in which two states differ, sorted.
func ChangedFiles(before, after map[fspath.Rel]suite.Hash) []fspath.Rel {
	return lists.DifferingKeys(before, after)
}

// name is equal for equal states.
func (s State) name() string {
	sum := sha256.New()
	sum.Write(s.Packages[:])
	for _, file := range slices.Sorted(maps.Keys(s.Files)) {
		fmt.Fprintf(sum, "%s\x00%x", file, s.Files[file])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}
