// Package suite is the seam between verify and a language's test runners. It knows no runner and no language.
package suite

import (
	"context"
	"crypto/sha256"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// Language is what verify must know of a language's tests. It is safe for concurrent use.
type Language interface {
	// Recognize returns the test runner that a shell command starts, or nil if the command does anything else.
	Recognize(command string) Runner
	// Detect finds out from a project's files how its tests run, and in which environment. It runs none of the project's code.
	Detect(ctx context.Context, project Project) (Setup, error)
}

// Runner is one command that runs tests, and from whose own events their outcomes are read.
// Each method returns the report of the command. Its Tests are nil if the runner told of none.
// An error is for a command that could not start, or was cancelled.
type Runner interface {
	// RunAll runs every test, and fails if the command does. If the job has a Change, it says which tests failed before that.
	RunAll(ctx context.Context, job *Job) (api.Command, error)
	// RunAffected runs the tests that the job's Change can reach, and fails only for new failures. The job must have a kept Copy.
	// Without a Change, it runs those that the changes since the last such run can reach.
	RunAffected(ctx context.Context, job *Job) (api.Command, error)
}

// Job is what a Runner is given to work with.
type Job struct {
	// Project is the real directory that is verified, with its own environment activated.
	Project
	// Scratch is an empty directory, which the commands may write to and which lasts as long as the job.
	Scratch fspath.Abs
	// Copy is nil if the commands run in the real tree. It holds Change.After at the start, and must do so again at the end.
	Copy   Copy
	Change *Change
	// Confined says that the commands run confined. A test may then fail for that alone, so its record is kept apart.
	Confined bool
	// Resumes says that an earlier job may have tested a part of the Change, and that what it found need not be found again.
	Resumes bool
	// OnlyRecord has RunAffected stop once it has recorded the state before the Change.
	OnlyRecord bool
	// Shell runs a command in Dir or its copy, with pythonPath after the directories that PYTHONPATH has there.
	// If ctx ends, it kills the command, and returns what is known beside the error.
	Shell func(ctx context.Context, command string, pythonPath fspath.Abs, environ ...string) (Exit, error)
	// Progress is told of each step.
	Progress func(message string, done, total int)
	Log      zerolog.Logger
}

// Exit is how a command ended. The report has a log and a tail even if the command passed.
type Exit struct {
	Report api.Command
	// Code is negative for a command that was killed.
	Code int
	// TimedOut says that it was killed at the profile's time limit.
	TimedOut bool
}

// Change holds two states of a project. A patch has only After, and an edit that is on disk already has only Before.
type Change struct {
	Before, After Overlay
}

// Overlay holds the files in which a state differs from the disk, relative to Copy.Top. A file that it lacks is nil.
type Overlay map[fspath.Rel]*File

// File is the content and the mode of a file.
type File struct {
	Content    []byte
	Executable bool
}

// Hash stands for the content of a file.
type Hash = [sha256.Size]byte

// Copy is a private copy of a project. Its calls never overlap.
type Copy interface {
	// Top returns the real directory that was copied, which holds the job's Dir, and the path of its copy.
	Top() (original, copied fspath.Abs)
	// Files returns the hashes of the project's files as they were copied, without any overlay. Only a kept copy knows them.
	// It leaves out what is installed or generated: environments, node_modules, .git, caches. The caller must not change the map.
	Files() map[fspath.Rel]Hash
	// Read returns one of Files as it was copied, whichever overlay is laid.
	Read(file fspath.Rel) ([]byte, error)
	// Lay makes the copy hold the project with one overlay, in place of the last. No bytecode of a replaced file is left.
	// A kept copy also loses what commands have written in it.
	Lay(ctx context.Context, overlay Overlay) error
}
