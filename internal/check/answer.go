package check

import (
	"errors"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
)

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

// Unconcerned is the answer of a checker that reads nothing which the patch touches.
func Unconcerned() Answer { return Answer{Reason: "the patch touches nothing that it reads"} }

// NotRunError says why a checker that the project uses cannot run. That fails no check: the answer names the checker.
type NotRunError struct {
	// Reason names the cause and the next step, and not the checker.
	Reason string
}

func (e *NotRunError) Error() string { return e.Reason }

// ErrDisturbed marks a failure that came from a passing change on disk, so that another try is worthwhile.
var ErrDisturbed = errors.New("the check was disturbed")

// ErrNoTime is the cause of a check's end when its caller cannot wait any longer, but would take a part of the answer.
var ErrNoTime = errors.New("there was no time")

// PartialError ends a check that has met ErrNoTime. Its answer has all of Before, and of After only what is certain.
type PartialError struct {
	// Checked and Total count the files of the patched side.
	Checked, Total int
	Cause          error
}

func (e *PartialError) Error() string { return e.Cause.Error() }

func (e *PartialError) Unwrap() error { return e.Cause }
