package api

import (
	"time"

	"shadowlens/internal/base/fspath"
)

// Status is how far a run or one of its commands has come.
type Status string

// The statuses. Only a command is ever pending. A run is skipped when no profile matches, and is then not published.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Passed    Status = "passed"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
)

// Run is one verification at one moment. It is immutable and redacted, and its paths are those of the real tree.
type Run struct {
	ID string `json:"id"`
	// Root is the real path of the directory that is verified.
	Root fspath.Abs `json:"root"`
	// PID is the process that runs the commands.
	PID int `json:"pid"`
	// Patched says that the commands see a replica with a patch. ProposalID is set too if that patch is a proposal's.
	Patched    bool   `json:"patched"`
	ProposalID string `json:"proposal_id,omitempty"`
	// Revision is that of the proposal. The run says nothing of a later one.
	Revision int `json:"revision,omitempty"`
	// Affected says that only the tests which a change can reach were asked for, and that only new failures count.
	Affected bool `json:"affected,omitempty"`
	// Confined says that the commands could write only in a replica, and had no network but loopback.
	Confined bool `json:"confined,omitempty"`
	// LeftOut names the secret files that the replica lacks.
	LeftOut []string `json:"left_out,omitempty"`
	// Notes are sentences on what runs, and on what does not.
	Notes []string `json:"notes,omitempty"`
	// Doubts are the reasons why the commands may miss the patch.
	Doubts []Doubt `json:"doubts,omitempty"`

	Status  Status    `json:"status"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Fingerprint is that of the real tree, as Fingerprint gives it. Once the two differ, the run is out of date.
	Fingerprint string    `json:"fingerprint"`
	Profiles    []Profile `json:"profiles"`
	// Markers lists the markers of all configured profiles, if none of them matches.
	Markers []string `json:"markers,omitempty"`
}

// Profile is the part of a run that one matching profile asks for.
type Profile struct {
	Name string `json:"name"`
	// Marker is the first of the profile's markers that exists, relative to the root.
	Marker   string    `json:"marker"`
	Commands []Command `json:"commands"`
}

// Command is one shell command of a profile.
type Command struct {
	Text     string        `json:"text"`
	Status   Status        `json:"status"`
	Started  time.Time     `json:"started,omitzero"`
	Duration time.Duration `json:"duration"`
	// Step says what a running test runner is doing.
	Step Progress `json:"step,omitzero"`
	// Ending is set for a failed command: "exit 1", "killed", "killed (timeout)", "killed (hung)" or "failed".
	Ending string `json:"ending,omitempty"`
	// Log is the absolute path of the whole output, and Lines its length. Tail is the end of it, for a failed command.
	Log      string        `json:"log,omitempty"`
	Lines    int           `json:"lines,omitempty"`
	Tail     []string      `json:"tail,omitempty"`
	Failures []TestFailure `json:"failures,omitempty"`
	// Truncated says that Tail is not all of the output. LogGap says what the log lacks, if anything.
	Truncated bool   `json:"truncated,omitempty"`
	LogGap    string `json:"log_gap,omitempty"`
	// Tests and Counts are set for a test runner whose events were read. Failures then holds no old failure and no flaky test.
	// The lists in Tests have no bound, so they stay in the process that ran the command.
	Tests  *Tests      `json:"-"`
	Counts *TestCounts `json:"test_counts,omitempty"`
}

// A Doubt is a reason why commands in a replica may miss the patch.
type Doubt struct {
	// Subject is a file or a package, as the project names it.
	Subject string `json:"subject"`
	// Reason completes a sentence that starts with Subject, and holds no text of the project's.
	Reason string `json:"reason"`
}

// TestFailure is one failed test or one complaint of a tool.
type TestFailure struct {
	// ID is the runner's own name for the test, or the path of a module that fails to import. Only a runner's events give it.
	ID string `json:"id,omitempty"`
	// Test is the test's name as its runner prints it, without the file: "TestCart::test_total[1]", "TestTotal/empty".
	// It is empty for anything but a test.
	Test string `json:"test,omitempty"`
	// File is relative to the directory of the run. It is empty if the output names no file that exists there.
	File string `json:"file,omitempty"`
	// Line and Column count from 1, and are 0 when unknown. For a test they give the failing line in the test's own file.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Message is one line.
	Message string `json:"message,omitempty"`
}

// Commands returns the commands of all profiles, in order.
func (r *Run) Commands() (all []Command) {
	for _, profile := range r.Profiles {
		all = append(all, profile.Commands...)
	}
	return all
}

// FailsWithNothingNew reports whether a command has failed, though each of its failing tests failed before or is flaky.
func (c Command) FailsWithNothingNew() bool {
	return c.Status == Failed && c.Counts != nil && c.Counts.Broken == 0 && c.Counts.FailedBefore+c.Counts.Flaky > 0
}

// WasNotFound reports whether a command has ended as a shell does when it finds no such program.
func (c Command) WasNotFound() bool { return c.Ending == "exit 127" }

// SameTree reports whether two runs are of one real tree, of one proposal, or of patches to one root that are no proposal's.
func SameTree(a, b *Run) bool {
	return a.Root == b.Root && a.Patched == b.Patched && a.ProposalID == b.ProposalID
}

// SameSubject reports whether two runs ask the same of the same tree.
func SameSubject(a, b *Run) bool { return SameTree(a, b) && a.Affected == b.Affected }

// Replaces reports whether a result takes the place of an earlier one. That of some tests never replaces that of all.
// A whole run that fails may have stopped early, so it leaves an affected run of the same files in place.
func (r *Run) Replaces(earlier *Run) bool {
	if r.Affected == earlier.Affected {
		return SameTree(r, earlier)
	}
	return SameTree(r, earlier) && !r.Affected && (r.Status == Passed || r.Fingerprint != earlier.Fingerprint)
}
