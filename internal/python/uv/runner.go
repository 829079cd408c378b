package uv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
)

// runner runs uv on a copy of one project.
type runner struct {
	env     check.Env
	project *lockedProject
	// scratch is a private directory, the only place where anything is written.
	scratch fspath.Abs
	// record is the last run, or nil if there was none.
	record *proc.Record
}

// outcome is how one run of uv ended.
type outcome struct {
	exitCode int
	// complaint is the output from uv's error on, without the scratch directory's name.
	complaint string
}

// run copies the project as it now stands, and checks its lock. If version is not empty, python passes for that version.
func (r *runner) run(ctx context.Context, python, version string) (outcome, error) {
	copied := copyRoot(r.scratch.Child("copy"))
	if err := r.project.stage(copied); err != nil {
		return outcome{}, err
	}
	if version != "" {
		shim, err := writeVersionShim(r.scratch, python, version)
		if err != nil {
			return outcome{}, err
		}
		python = shim
	}
	command, err := r.command(ctx, copied, python)
	if err != nil {
		return outcome{}, err
	}
	result, err := proc.Run(ctx, command, r.env.Config.SubprocessTimeout())
	record := result.Record
	if err != nil || record.ExitCode != 0 {
		record = result.Failure()
	}
	r.record = &record
	if err != nil {
		return outcome{}, fmt.Errorf("running uv: %w", err)
	}
	_, complaint, _ := strings.Cut("\n"+string(result.Stderr), "\nerror: ")
	realNames := strings.NewReplacer(command.Dir, ".", string(copied), "")
	return outcome{record.ExitCode, realNames.Replace(complaint)}, nil
}

// command gives uv nothing of the workspace's to execute, and no place outside scratch to write. The flags outrank any setting.
func (r *runner) command(ctx context.Context, copied copyRoot, python string) (proc.Command, error) {
	args := []string{
		"lock", "--check", "--no-build", "--python", python, "--no-python-downloads", "--keyring-provider", "disabled",
		"--cache-dir", r.scratch.Child("cache").OS(), "--color", "never",
	}
	if r.env.Config.UVOffline {
		args = append(args, "--offline")
	}
	if r.project.isScript() {
		args = append(args, "--script", "./"+r.project.subject().Base())
	}
	command, err := r.env.Tools.Command(ctx, Program, args...)
	if err != nil {
		return proc.Command{}, err
	}
	command.Dir = copied.path(r.project.dir()).OS()
	command.Env = slices.Concat(command.Env, r.project.settingsEnviron(copied), []string{
		"HOME=" + r.scratch.Child("home").OS(), "TMPDIR=" + r.scratch.OS(), "UV_NO_WRAP=1",
		// Uv runs the interpreter of the project's environment if there is one.
		"UV_PROJECT_ENVIRONMENT=" + r.scratch.Child("no-environment").OS(),
	})
	return command, nil
}
