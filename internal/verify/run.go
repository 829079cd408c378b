// Package verify runs a project's own checks, on the real tree or on a replica with a patch applied, and reports on them.
// It runs the project's code, so only front ends may call it, never the daemon.
package verify

import (
	"time"

	"shadowlens/internal/verify/replica"
	"shadowlens/internal/verify/testoutput"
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
	Root string `json:"root"`
	// PID is the process that runs the commands.
	PID int `json:"pid"`
	// Patched says that the commands see a replica with a patch. ProposalID is set too if that patch is a proposal's.
	Patched    bool   `json:"patched"`
	ProposalID string `json:"proposal_id,omitempty"`
	// LeftOut names the secret files that the replica lacks.
	LeftOut []string `json:"left_out,omitempty"`
	// Doubts are the reasons why the commands may miss the patch.
	Doubts []replica.Doubt `json:"doubts,omitempty"`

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
	// Ending is set for a failed command: "exit 1", "killed" or "killed (timeout)".
	Ending string `json:"ending,omitempty"`
	// Log is the absolute path of the whole output, and Lines its length. Tail is the end of it, for a failed command.
	Log      string               `json:"log,omitempty"`
	Lines    int                  `json:"lines,omitempty"`
	Tail     []string             `json:"tail,omitempty"`
	Failures []testoutput.Failure `json:"failures,omitempty"`
	// Truncated says that Tail is not all of the output. LogGap says what the log lacks, if anything.
	Truncated bool   `json:"truncated,omitempty"`
	LogGap    string `json:"log_gap,omitempty"`
}
