package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/trust"
)

// whatTrustAllows is shown in the help and at the prompt.
const whatTrustAllows = `In a trusted project, a check runs the checkers of the project's own environment,
such as mypy, with their plugins. That is the project's code, and it may import a
patch that nobody has read. It runs confined: it can read your files, but can
neither change them nor use the network. Also, verify runs the commands that the
project names, with your rights, and copies the secret files that git tracks.`

func (a *app) trustCommand() *cobra.Command {
	var yes, revoke, list bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let checks run a project's own checkers, confined",
		Long: "Trust the repository that holds DIR (default: the current directory), and its worktrees.\n\n" + whatTrustAllows +
			"\n\nExit status: 0 done, 1 you declined, 2 refused.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: action(func(_ *cobra.Command, args []string) error {
			if list {
				return a.listTrust(args)
			}
			dir, err := a.dirToTrust(args)
			if err != nil {
				return refuse("find the directory: %w", err)
			}
			if revoke {
				return a.revokeTrust(dir)
			}
			return a.grantTrust(dir, yes)
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	cmd.Flags().BoolVar(&list, "list", false, "print the trusted repositories")
	cmd.MarkFlagsMutuallyExclusive("list", "revoke")
	cmd.MarkFlagsMutuallyExclusive("list", "yes")
	return cmd
}

// dirToTrust returns the real path of DIR. That need not exist, since the trust in a deleted repository can be revoked.
func (a *app) dirToTrust(args []string) (fspath.Abs, error) {
	named := "."
	if len(args) > 0 {
		named = args[0]
	}
	if named == "" {
		return "", errors.New("its name is empty")
	}
	if filepath.IsAbs(named) {
		return osutil.RealPath(fspath.FromOS(named)), nil
	}
	current, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return osutil.RealPath(osutil.RealPath(fspath.FromOS(current)).Resolve(named)), nil
}

func (a *app) listTrust(args []string) error {
	if len(args) > 0 {
		return refuse("--list takes no directory: `shadowlens doctor --root DIR` says whether one is trusted")
	}
	repositories, err := trust.List(a.Environ)
	if err != nil {
		return refuse("%w", err)
	}
	p := a.newPage(a.Stdout)
	for _, repository := range repositories {
		p.Line(format.Plain.Of(repository.OS()))
	}
	return p.Print(a.Stdout)
}

func (a *app) revokeTrust(dir fspath.Abs) error {
	removed, err := trust.Revoke(a.Environ, dir)
	if err != nil {
		return refuse("%w", err)
	}
	p := a.newPage(a.Stdout)
	for _, repository := range removed {
		p.Line(format.Green.Of("✓ "), format.Plain.Of(repository.OS()+" is no longer trusted."))
	}
	if len(removed) == 0 {
		p.Line(format.Plain.Of(dir.OS() + " was not trusted."))
	}
	return p.Print(a.Stdout)
}

func (a *app) grantTrust(dir fspath.Abs, yes bool) error {
	if !osutil.IsDir(dir) {
		return refuse("%s is not a directory", dir)
	}
	repository := trust.RepositoryOf(a.Environ, dir)
	switch err := trust.Check(a.Environ, dir); {
	case err == nil:
		p := a.newPage(a.Stdout)
		p.Line(format.Green.Of("✓ "), format.Plain.Of(repository.OS()+" is trusted already."))
		return p.Print(a.Stdout)
	case !errors.Is(err, trust.ErrUntrusted):
		return refuse("%w", err)
	case !yes && !a.canAsk():
		return refuse("trust is a person's decision, and there is no terminal to ask at.\n" +
			"Run this at a terminal. In a script of your own, add --yes.")
	}
	if !yes {
		agreed, err := a.askForTrust(repository)
		if err != nil {
			return err
		}
		if !agreed {
			return &exit{status: exitFault, cause: fmt.Errorf("%s stays untrusted", repository)}
		}
	}
	return a.recordTrust(dir)
}

// offerTrust follows another command, which has succeeded whatever the answer is. Without a terminal it does nothing.
func (a *app) offerTrust(dir fspath.Abs) error {
	err := trust.Check(a.Environ, dir)
	if err == nil || !a.canAsk() {
		return nil
	}
	if !errors.Is(err, trust.ErrUntrusted) {
		a.warn(err.Error())
		return nil
	}
	agreed, err := a.askForTrust(trust.RepositoryOf(a.Environ, dir))
	if err != nil || !agreed {
		return err
	}
	return a.recordTrust(dir)
}

func (a *app) recordTrust(dir fspath.Abs) error {
	if err := trust.Grant(a.Environ, dir); err != nil {
		return refuse("%w", err)
	}
	status := trust.StatusOf(a.Environ, dir)
	if err := status.Obstacle(); err != nil {
		a.warn(err.Error())
	}
	p := a.newPage(a.Stdout)
	p.Line(format.Green.Of("✓ "), format.Plain.Of(status.Repository+" is trusted. `shadowlens trust --revoke` takes that back."))
	return p.Print(a.Stdout)
}

func (a *app) askForTrust(repository fspath.Abs) (agreed bool, err error) {
	return a.confirm("\n" + whatTrustAllows + "\n\nTrust " + format.OneLine(repository.OS()) + "?")
}
