// Package check defines what every checker is given and what it gives back.
package check

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// Setting is the caller's side of a check: its configuration, environment and tools.
type Setting struct {
	Config  config.Config
	Environ []string
	Tools   *toolchain.Set
}

// Job is one comparison of a workspace with and without a patch. Checkers share it, and must not change it.
type Job struct {
	Setting
	Before, After *vfs.Snapshot
	// Changed holds the absolute paths that the patch writes or removes.
	Changed   []string
	Revisions []*finding.Revision
	// AsIs says that there is no patch: all findings in Changed count as introduced.
	AsIs bool
	Mode config.Mode
	// WantFixes asks for previews of safe fixes.
	WantFixes bool
	// Progress is told of each step. Total is 0 for a step that counts nothing.
	Progress func(message string, done, total int)
}

// Touches reports whether a changed path satisfies the test.
func (j *Job) Touches(test func(path string) bool) bool { return slices.ContainsFunc(j.Changed, test) }

// Result is one checker's answer. After an error only Required, Notes and Commands mean anything.
type Result struct {
	// Required says that the patch cannot pass without this checker. Reason says why, or why not.
	Required bool
	Reason   string

	finding.Difference
	// Checked holds the absolute paths of the files that were looked at.
	Checked   []string
	Scope     api.Scope
	SafeFixes []api.SafeFix
	Notes     []api.Note
	Commands  []proc.Record
}
