// Package owned runs the programs of a project's own environment. It is the only way in which a validation runs them:
// after a person has trusted the repository, and confined.
package owned

import (
	"context"
	"fmt"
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
func Find(ctx context.Context, environments *env.Finder, caller check.Env, name string) (*Program, error) {
	environment, err := environments.Find(ctx, env.Query{Root: string(caller.Root), Environ: caller.Environ, Tools: caller.Tools})
	if err != nil {
		return nil, fmt.Errorf("read the Python environment: %w", err)
	}
	var obstacles []string
	path := environment.Bin.Child(name)
	if environment.Bin == "" || !osutil.IsRegular(path) || !osutil.CanExecute(path) {
		obstacles = append(obstacles, "it is not installed in the project's environment (see `shadowlens doctor`)")
	}
	if err := Allowed(caller); err != nil {
		obstacles = append(obstacles, err.Error())
	}
	if len(obstacles) > 0 {
		return nil, &check.NotRunError{Reason: strings.Join(obstacles, ", and ")}
	}
	return &Program{Path: path, Environment: environment, caller: caller}, nil
}

// Allowed returns nil if a validation may run the project's own programs, and otherwise why not.
// A patch is untrusted even in a trusted project, and a plugin may import it, so trust alone is not enough.
func Allowed(caller check.Env) error {
	if err := trust.Check(caller.Environ, caller.Root); err != nil {
		return err
	}
	if err := proc.CanConfine(); err != nil && !config.Unconfined(caller.Environ) {
		return fmt.Errorf("%w; SHADOWLENS_UNCONFINED=1 in the server's environment runs the project's code all the same", err)
	}
	return nil
}

// Scratch returns the only directory in which the programs of a session may write. It lasts as long as the session's mirror.
func Scratch(host check.Host) fspath.Abs { return host.Mirror.Beside("writable") }

// Command returns a confined run of the program, in a minimal environment. The caller sets its directory, and may add to Env.
// It creates the session's mirror, which the program can read and cannot change.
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
	if proc.CanConfine() == nil || !config.Unconfined(p.caller.Environ) {
		command.Confinement = &proc.Confinement{Writable: []string{osutil.RealPath(scratch).OS()}}
	}
	return command, nil
}
