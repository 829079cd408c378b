package pyright

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/toolchain"
)

var thrownError = regexp.MustCompile(`(?m)^\w*Error: .*`)

// Installation is the copy of a variant that answers: the project's own, or the one that all workspaces share. It is immutable.
type Installation struct {
	variant *Variant
	host    check.Host
	caller  check.Env
	// own is nil for the shared copy.
	own *bundle
	// notes say why the project's own version does not answer.
	notes []api.Note
}

// trial is the outcome of starting a bundle once.
type trial struct {
	stamp string
	err   error
}

// chooseInstallation prefers the project's own copy, if that has another version, may be run, and starts.
func (s *session) chooseInstallation(ctx context.Context, caller check.Env) error {
	s.installation = &Installation{variant: s.variant, host: s.backend.Host, caller: caller}
	environment, err := s.environments.ForCheck(ctx, caller, "")
	if err != nil {
		return err
	}
	name := s.variant.Spec.Package.Name
	found := findBundle(name, caller, environment)
	if found == nil {
		return nil
	}
	sharedVersion, _ := caller.Tools.Version(ctx, s.variant.commandLine()) // the check reports a missing tool, if it is needed
	if found.version == sharedVersion {
		return nil
	}
	own := &Installation{variant: s.variant, host: s.backend.Host, caller: caller, own: found}
	obstacle := s.try(ctx, own)
	if obstacle == nil {
		s.installation = own
		return nil
	}
	s.installation.notes = []api.Note{api.Notef(api.NoteOtherVersion,
		"the project has %s %s, and %s answered in its place: %v", name, found.version, cmp.Or(sharedVersion, "another"), obstacle)}
	return ctx.Err()
}

func (c *checker) ownCopy(ctx context.Context, caller check.Env) (version string, err error) {
	environment, err := c.environments.ForCheck(ctx, caller, "")
	if err != nil {
		return "", err
	}
	found := findBundle(c.variant.Spec.Package.Name, caller, environment)
	if found == nil {
		return "", errors.New("the project has no copy of its own")
	}
	return found.version, cmp.Or(owned.Allowed(caller), found.obstacle(found.dir.Child("index.js")))
}

// obstacle returns nil if the bundle has all that it takes to run one of its scripts.
func (b *bundle) obstacle(script fspath.Abs) error {
	switch {
	case !osutil.IsRegular(script):
		return errors.New("its package would have to download the program; upgrade it")
	case b.node == "":
		return errors.New("it needs Node.js, and no node is in the environment or on PATH")
	}
	return nil
}

// try returns why the project's own copy may not or cannot run. It starts each state of that copy only once.
func (s *session) try(ctx context.Context, own *Installation) error {
	command, err := own.CommandLine(ctx, "--version")
	if err != nil {
		return err
	}
	stamp := own.stamp(ctx)
	if s.trial.stamp == stamp {
		return s.trial.err
	}
	command.Dir = owned.Scratch(own.host).OS()
	result, err := proc.Run(ctx, command, own.caller.Config.SubprocessTimeout())
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err == nil && result.Record.ExitCode != 0 {
		err = fmt.Errorf("it does not start (%s); install it again", firstError(string(result.Stderr)))
	}
	s.trial = trial{stamp: stamp, err: err}
	return err
}

// firstError picks the cause out of what Node.js prints when a program throws.
func firstError(stderr string) string {
	return cmp.Or(thrownError.FindString(stderr), text.LastLine(stderr), "it printed nothing")
}

// on returns the installation whose runs may write beside another mirror.
func (i Installation) on(host check.Host) *Installation {
	i.host = host
	return &i
}

// CommandLine returns a run of the command line.
func (i *Installation) CommandLine(ctx context.Context, args ...string) (proc.Command, error) {
	return i.command(ctx, i.variant.commandLine(), args...)
}

// command returns a run of one of the variant's tools. The project's own may write only in owned.Scratch.
func (i *Installation) command(ctx context.Context, tool toolchain.Tool, args ...string) (proc.Command, error) {
	if i.own == nil {
		return i.caller.Tools.Command(ctx, tool, args...)
	}
	script := i.own.dir.Child("index.js")
	if tool == i.variant.languageServer() {
		script = i.own.dir.Child("langserver.index.js")
	}
	node, err := owned.At(i.caller, i.own.environment, i.own.node)
	if err := cmp.Or(err, i.own.obstacle(script)); err != nil {
		return proc.Command{}, err
	}
	if err := i.variant.Spec.Package.TooOld(tool, i.own.version); err != nil {
		return proc.Command{}, err
	}
	return node.Command(i.host, append([]string{script.OS()}, args...)...)
}

// version returns "" if a tool is missing, or does not tell.
func (i *Installation) version(ctx context.Context, tool toolchain.Tool) string {
	if i.own != nil {
		return i.own.version
	}
	version, _ := i.caller.Tools.Version(ctx, tool)
	return version
}

// mayBeNewer reports whether the language server is later than the pinned one, or does not tell.
func (i *Installation) mayBeNewer(ctx context.Context) bool {
	return i.variant.Spec.Package.MayBeNewer(i.version(ctx, i.variant.languageServer()))
}

// replacesExcludes reports whether this version drops the default excludes in a project that has its own.
func (i *Installation) replacesExcludes(ctx context.Context) bool {
	return toolchain.IsBefore(i.version(ctx, i.variant.commandLine()), i.variant.AddsExcludesSince)
}

// stamp changes when another program would answer.
func (i *Installation) stamp(ctx context.Context) string {
	if i.own != nil {
		return fmt.Sprint(i.own.version, fileStamp(i.own.dir.Child("index.js")), fileStamp(i.own.node))
	}
	path, _ := i.caller.Tools.Path(ctx, i.variant.languageServer()) // the check reports a missing tool
	return fileStamp(fspath.FromOS(path))
}

// fileStamp leaves out the ctime: a package manager changes it whenever it links the same file into another place.
func fileStamp(path fspath.Abs) string {
	stamp, _ := osutil.Stat(path)
	return fmt.Sprint(path, stamp.Size, stamp.Modified)
}
