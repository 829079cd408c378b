// Package check is the seam between the engine and the checkers. It defines what a checker is given and what it gives back,
// and does once what all of them need. It knows no tool and no language.
package check

import (
	"context"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// Language is what the engine must know of a language, whichever checkers read it.
type Language struct {
	Files project.FileTypes
	// Anchors describes the statements of a source text, so that a finding can be followed through an edit.
	Anchors finding.AnchorFunc
	// Cells, if set, returns by id where the findings of a notebook lie in its cells. It returns nil for any other file.
	Cells func(file fspath.Rel, content string, findings []finding.Finding) map[string]finding.CellPosition
	// Suppressions returns what a patch does to silence the checkers.
	Suppressions func(changes []patch.Change) []api.Suppression
	// Sample picks one of a project's sources, and returns a text for it that breaks the project.
	Sample func(sources map[fspath.Rel]string) (file fspath.Rel, patched string)
	// InspectOwn is needed if a checker has an OwnProgram.
	InspectOwn OwnInspector
}

// OwnInspector returns the version of a program in the project's environment, or "" if that is unknown.
// An error says why the program would not run, and may come with a version.
type OwnInspector func(ctx context.Context, host Host, env Env, program string) (version string, err error)

// Checker is one tool, as a value in the list of all. It is safe for concurrent use.
type Checker interface {
	Spec() Spec
	// Open returns a session for one workspace. It starts nothing yet.
	Open(host Host) Session
	// Inspect reads the checker's configuration without checking anything.
	// It returns the environment in which imports resolve, if the checker has one, and any fault.
	// A *NotRunError is no fault: it says that the checker would not run.
	Inspect(ctx context.Context, env Env, disk *vfs.Snapshot) (*Environment, error)
}

// Spec describes a checker. Scanning, hooks, doctor and installing are derived from the specs of all checkers.
type Spec struct {
	Name finding.Source
	// Kind is the kind of its findings.
	Kind api.Kind
	// Files are those that it reads beyond its language's.
	Files project.FileTypes
	// Package is empty for a checker that needs no program, or only one from the project's environment.
	Package toolchain.Package
	// OwnProgram names the program of the project's environment that it runs in a trusted project.
	// Where that cannot run, it takes the tool of the same name, if some checker's Package has one.
	OwnProgram string
	// Slow says that a hook does not wait for it. Its session is then used while others answer later requests.
	Slow bool

	// IsConfigured, if set, limits the checker to the workspaces that use it.
	IsConfigured func(workspace *vfs.Snapshot) bool
	// HasSettings tells whether a workspace configures a checker that runs in every one. Only an inspection asks.
	HasSettings func(workspace *vfs.Snapshot) bool
	// Installed, if set, returns a text that changes when the environment in which imports resolve does. It must be cheap.
	Installed func(ctx context.Context, env Env, workspace *vfs.Snapshot) string
	// Replaces names a checker in whose place this one runs.
	Replaces finding.Source
	// OwnCopy stands in for OwnProgram where the project's copy of the Package is no plain program. It runs nothing.
	// It returns the version of that copy, or why the copy would not run, with its version if there is one.
	OwnCopy func(ctx context.Context, env Env) (version string, err error)
}

// Environment is where a project's imports resolve.
type Environment struct {
	Path, Version string
	// Reason completes the sentence "It was chosen because".
	Reason string
	// Isolated is true for the project's own environment, and false for an interpreter on PATH.
	Isolated bool
}

// Host is what a session is given to work with.
type Host struct {
	RuntimeDir fspath.Abs
	// Mirror is the session's own. A session that needs it calls Create; its Runner verifies and removes it.
	Mirror *mirror.Mirror
	Log    zerolog.Logger
}

// Session is a checker at work on one workspace. Its calls never overlap.
type Session interface {
	// Check finds what the tool says of both sides of a job. It decides for itself whether the job concerns it.
	// A *NotRunError makes a gap in the answer, and any other error a failure.
	Check(ctx context.Context, job *Job) (Answer, error)
}

// Resident is a session that keeps a process between checks.
type Resident interface {
	Session
	// Warm starts the process on the workspace as it is on disk.
	Warm(ctx context.Context, env Env, disk *vfs.Snapshot) error
	// Prepare does, right after a check, the little that the next one would wait for. It may be cancelled at any moment.
	Prepare(ctx context.Context)
	// Prefetch learns the findings of the workspace as it is on disk, if the process runs. It may be cancelled at any moment.
	Prefetch(ctx context.Context, env Env, disk *vfs.Snapshot)
	// Stop ends the process. The session keeps what it has learnt, and a later check starts another.
	Stop()
	// Process returns the running process, or nil. It alone may be called at any time.
	Process() *proc.Child
}

// FreshMemory is about what a resident's process takes once it is warm.
const FreshMemory = 300 << 20

// Paired is a resident that starts a second process for a wide check, if [Job.HasRoom] allows it.
type Paired interface {
	Resident
	// SecondProcess returns that process, or nil. It may be called, and the process stopped, at any time.
	SecondProcess() *proc.Child
}
