// Package owned runs the programs of a project's own environment. It is the only way in which a validation runs them:
// after a person has trusted the repository, and confined.
package owned

import (
	"context"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	"shadowlens/internal/trust"
)

// Program is a program in a project's environment that may be run.
type Program struct {
	Path        fspath.Abs
	Environment *env.Env

	caller check.Env
}

// Find returns the program of that name in the project's environment. A *check.NotRunError says why it may not or cannot run.
// Trust can end at any moment, so a session asks again for each job.
func Find(ctx context.Context, environments *env.Finder, caller check.Env, name string) (*Program, error) {
	program, err := locate(ctx, environments, caller, name)
	if err != nil {
		return nil, err
	}
	if err := program.obstacles(); err != nil {
		return nil, err
	}
	return program, nil
}

// At is Find for a program that the caller has located, such as the Node.js for a script that the project owns.
func At(caller check.Env, environment *env.Env, path fspath.Abs) (*Program, error) {
	if err := Allowed(caller); err != nil {
		return nil, err
	}
	return &Program{Path: path, Environment: environment, caller: caller}, nil
}

// locate returns a program that may be neither installed nor allowed.
func locate(ctx context.Context, environments *env.Finder, caller check.Env, name string) (*Program, error) {
	environment, err := environments.ForCheck(ctx, caller, "")
	if err != nil {
		return nil, err
	}
	return &Program{Path: environment.Bin.Child(name), Environment: environment, caller: caller}, nil
}

func (p *Program) isInstalled() bool {
	return p.Environment.Bin != "" && osutil.IsRegular(p.Path) && osutil.CanExecute(p.Path)
}

// obstacles returns nil if the program may and can run, and otherwise a *check.NotRunError.
func (p *Program) obstacles() error {
	var reasons []string
	if !p.isInstalled() {
		reasons = append(reasons, "it is not installed in the project's environment (see `shadowlens doctor`)")
	}
	if err := Allowed(p.caller); err != nil {
		reasons = append(reasons, err.Error())
	}
	if len(reasons) > 0 {
		return &check.NotRunError{Reason: strings.Join(reasons, ", and ")}
	}
	return nil
}

// Allowed returns nil if a validation may run the project's own programs, and otherwise a *check.NotRunError.
func Allowed(caller check.Env) error {
	if err := trust.StatusOf(caller.Environ, caller.Root).Obstacle(); err != nil {
		return &check.NotRunError{Reason: err.Error()}
	}
	return nil
}

// Scratch returns the only directory in which the programs of a session may write. It lasts as long as the session's mirror.
func Scratch(host check.Host) fspath.Abs { return host.Mirror.Beside("writable") }

// Command returns a confined run of the program, in a minimal environment. The caller sets its directory, and may add to Env.
// It creates the session's mirror, which the program can read and cannot change.
// The command does not start once the trust has been revoked, and ends within a second if it is running then.
func (p *Program) Command(host check.Host, args ...string) (proc.Command, error) {
	if err := host.Mirror.Create(); err != nil {
		return proc.Command{}, err
	}
	scratch := Scratch(host)
	if err := os.MkdirAll(scratch.OS(), 0o700); err != nil {
		return proc.Command{}, err
	}
	minimal := p.caller.Tools.Env()
	command := proc.Command{Path: p.Path.OS(), Args: args, Env: slices.Concat(minimal, []string{
		"PATH=" + p.Environment.Bin.OS() + string(os.PathListSeparator) + config.Lookup(minimal, "PATH"),
		"HOME=" + config.Home(p.caller.Environ),
		"TMPDIR=" + scratch.OS(),
		"XDG_CACHE_HOME=" + scratch.OS(),
		"PYTHONDONTWRITEBYTECODE=1",
	})}
	command.Permit = func() error { return Allowed(p.caller) }
	if !trust.StatusOf(p.caller.Environ, p.caller.Root).Unconfined {
		command.Confinement = &proc.Confinement{Writable: []string{osutil.RealPath(scratch).OS()}}
	}
	return command, nil
}
