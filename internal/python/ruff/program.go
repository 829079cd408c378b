package ruff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// oldest is the first ruff with the options and the output that Check relies on.
const oldest = "0.1.0"

// Executable is the ruff that answers for a workspace: the project's own, or else the toolchain's.
type Executable struct {
	Version string

	command func(ctx context.Context, args ...string) (proc.Command, error)
	isOwn   bool
	// installed is the environment that holds a ruff of the project's, or nil.
	installed *env.Env
	// obstacle says why the project's own ruff does not run.
	obstacle error
}

// In returns a run of ruff in a directory. Of the caller's variables it has those by which ruff finds git's global ignore file.
func (e Executable) In(ctx context.Context, dir fspath.Abs, environ []string, args ...string) (proc.Command, error) {
	command, err := e.command(ctx, args...)
	command.Dir = dir.OS()
	for _, key := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} {
		if value := config.Lookup(environ, key); value != "" {
			command.Env = append(command.Env, key+"="+value)
		}
	}
	return command, err
}

// Finder chooses the ruff for a workspace. It is safe for concurrent use.
type Finder struct {
	environments *env.Finder
	versions     owned.Versions
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder(environments *env.Finder) *Finder { return &Finder{environments: environments} }

// Find returns the ruff in the project's environment if that may run, and otherwise the toolchain's.
// The error says that the latter is unusable.
func (f *Finder) Find(ctx context.Context, host check.Host, caller check.Env) (Executable, error) {
	own, obstacle := f.findOwn(ctx, host, caller)
	if obstacle == nil {
		return own, nil
	}
	ours, err := fromToolchain(ctx, caller.Tools)
	ours.installed = own.installed
	ours.obstacle = obstacle
	return ours, err
}

func fromToolchain(ctx context.Context, tools *toolchain.Set) (Executable, error) {
	version, err := tools.Version(ctx, Program)
	command := func(ctx context.Context, args ...string) (proc.Command, error) {
		return tools.Command(ctx, Program, args...)
	}
	return Executable{Version: version, command: command}, err
}

func (f *Finder) findOwn(ctx context.Context, host check.Host, caller check.Env) (Executable, error) {
	own := Executable{isOwn: true}
	environment, err := f.environments.ForCheck(ctx, caller, "")
	if err != nil {
		return own, err
	}
	if environment.Isolated && osutil.IsRegular(environment.Bin.Child(string(Program))) {
		own.installed = environment
	}
	program, err := owned.Find(ctx, f.environments, caller, string(Program))
	if err != nil {
		return own, err
	}
	own.command = func(_ context.Context, args ...string) (proc.Command, error) { return program.Command(host, args...) }
	own.Version, err = f.versions.Of(ctx, host, program)
	if err == nil && isBefore(own.Version, oldest) {
		err = fmt.Errorf("it is version %q, and the oldest that shadowlens can run is %s", own.Version, oldest)
	}
	return own, err
}

// otherVersion returns a note if the project evidently uses another ruff than the one that answers.
func (e Executable) otherVersion(ctx context.Context, caller check.Env, workspace *vfs.Snapshot) []api.Note {
	if e.isOwn {
		return nil
	}
	evidence := e.otherInstalled(ctx, caller)
	if evidence == "" {
		pins := usage.Pins(workspace, usage.Tool{Command: []string{string(Program)}, Hooks: []string{"ruff", "ruff-check", "ruff-format"}})
		if i := slices.IndexFunc(pins, func(pin usage.Pin) bool { return pin.Version != e.Version }); i >= 0 {
			evidence = fmt.Sprintf("%s pins ruff %s", workspace.Rel(pins[i].File), pins[i].Version)
		}
	}
	if evidence == "" {
		return nil
	}
	return []api.Note{api.Notef(api.NoteOtherVersion,
		"%s, but %s answered, whose findings may differ. %s", evidence, e.Version, e.whyNotOwn())}
}

// otherInstalled describes the ruff in the project's environment, unless that is known to equal the one that answers.
func (e Executable) otherInstalled(ctx context.Context, caller check.Env) string {
	if e.installed == nil {
		return ""
	}
	ours, _ := caller.Tools.Path(ctx, Program) // it has told its version
	version, _ := e.installed.Installed(string(Program))
	if version == e.Version || osutil.RealPath(fspath.FromOS(ours)) == osutil.RealPath(e.installed.Bin.Child(string(Program))) {
		return ""
	}
	if version == "" {
		return "the project's environment has a ruff of its own"
	}
	return "the project's environment has ruff " + version
}

func (e Executable) whyNotOwn() string {
	if e.isOwn {
		return "Install that version in the project's environment."
	}
	return fmt.Sprintf("The project's own did not run: %v.", strings.TrimSuffix(e.obstacle.Error(), "."))
}
