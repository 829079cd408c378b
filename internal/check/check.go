// Package check is the seam between the engine and the checkers. It defines what a checker is given and what it gives back,
// and does once what all of them need. It knows no tool and no language.
package check

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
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

// Env is the caller's side of a check: its project, environment variables and tools.
type Env struct {
	project.Project
	Environ []string
	Tools   *toolchain.Set
}

// Job is one comparison of a workspace with and without a patch. Checkers share it, and must not change it.
type Job struct {
	Env
	Before, After *vfs.Snapshot
	// Changed holds the paths that the patch writes or removes.
	Changed   []fspath.Abs
	Revisions []*finding.Revision
	// AsIs says that there is no patch: all findings in Changed count as introduced.
	AsIs bool
	Mode config.Mode
	// Depth is the least that standard mode must check.
	Depth api.Depth
	// Background says that nobody waits for the answer, and that a request may interrupt the work.
	Background bool
	// Beyond lists projects in the workspace that have checks of their own. Findings are paired only within one project.
	Beyond []fspath.Abs
	// Outside holds the paths outside the workspace at which the two sides differ too.
	Outside []fspath.Abs
	// Progress is told of each step. Total is 0 for a step that counts nothing.
	Progress func(message string, done, total int)
}

// ProjectOf returns the directory of Beyond that holds a path, or "".
func (j *Job) ProjectOf(path fspath.Abs) fspath.Abs {
	for _, dir := range j.Beyond {
		if dir.Contains(path) {
			return dir
		}
	}
	return ""
}

// Wants reports whether a checker must look at a file. It may pass over a project of Beyond that holds the whole patch.
func (j *Job) Wants(path fspath.Abs) bool {
	dir := j.ProjectOf(path)
	return dir == "" || j.Touches(func(changed fspath.Abs) bool { return !dir.Contains(changed) })
}

// Differs is like Touches, but also tries the paths of Outside.
func (j *Job) Differs(test func(fspath.Abs) bool) bool {
	return j.Touches(test) || slices.ContainsFunc(j.Outside, test)
}

// Touches reports whether a changed path satisfies the test.
func (j *Job) Touches(test func(fspath.Abs) bool) bool { return slices.ContainsFunc(j.Changed, test) }

// Touched returns the changed paths that satisfy the test.
func (j *Job) Touched(test func(fspath.Abs) bool) []fspath.Abs {
	return slices.DeleteFunc(slices.Clone(j.Changed), func(path fspath.Abs) bool { return !test(path) })
}

// Answer is what a tool says of the two sides of a job.
// After any error but a *PartialError, only Required, Notes and Commands mean anything.
type Answer struct {
	// Required says that the patch cannot pass without this checker. Reason says why, or why not.
	Required bool
	Reason   string

	// Version is that of the tool, if it is not the one of the checker's Package.
	Version string

	// Before and After hold the findings of the same scope on each side.
	Before, After []finding.Finding
	// WholeFile says that each finding is about its file as a whole, so that no edit to the file's lines can move it.
	WholeFile bool
	// Partial says that the patched side was not judged in full, so that a finding which it lacks may not be fixed.
	Partial bool

	// Narrowed says that the answer rests on a model of the tool, so that a job at the import bound may find more.
	Narrowed bool

	// Checked holds the files that were really looked at. A changed file that is in no checker's lists is reported as not checked.
	Checked []fspath.Abs
	// Covered holds changed files that were not looked at, but whose whole effect shows in those that were.
	Covered []fspath.Abs
	// Skipped says why the checker left out a changed file of a kind that it reads, as in "its settings exclude the file".
	// The engine puts the checker's name in front.
	Skipped map[fspath.Abs]string
	// Unverified says what went unchecked of the requirements that a file changes. It holds although the file is in a checker's
	// lists, unless that is a checker of dependencies.
	Unverified map[fspath.Abs]string
	// Gaps name the checkers that the project configures and that did not run, where that does not fail the check.
	Gaps []api.Gap

	// OuterImports and UnresolvedImporters are for api.Effect.
	OuterImports        map[fspath.Rel][]int
	UnresolvedImporters []fspath.Rel

	Scope    api.Scope
	Notes    []api.Note
	Commands []proc.Record
	// Fixes returns the tool's safe repairs of some introduced findings. It is nil for a tool that has none.
	// It is called only if there are any.
	Fixes func(introduced []finding.Finding) []api.SafeFix
	// Review is given the introduced findings of all checkers, and returns those to report. It may be called at any later time.
	// It is nil but for a checker that can find what another finds, or can explain another's finding better.
	Review func(introduced []finding.Finding) []finding.Finding

	// Unasked is set by a checker that runs although the project does not configure it.
	Unasked *Unasked
}

// Unasked says which findings block of a checker that the project has not chosen. The others are advice.
type Unasked struct {
	// BlocksAlone is asked when none of the project's own type checkers answers, and BlocksBeside when all do.
	BlocksAlone, BlocksBeside func(introduced finding.Finding) bool
}

// NotRunError says why a checker that the project uses cannot run. That fails no check: the answer names the checker.
type NotRunError struct {
	// Reason names the cause and the next step, and not the checker.
	Reason string
}

func (e *NotRunError) Error() string { return e.Reason }

// Unconcerned is the answer of a checker that reads nothing which the patch touches.
func Unconcerned() Answer { return Answer{Reason: "the patch touches nothing that it reads"} }
