// Package cli is the shadowlens command: it parses arguments, wires the other packages together, and prints for a person.
package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/suite"
)

// Process is what one run of the command takes from the operating system, its working directory apart.
type Process struct {
	// Core has the checkers.
	Core api.Core
	// Language finds and runs a project's tests.
	Language suite.Language
	Version  string
	// Executable is the program's own file, from which it starts the daemon.
	Executable string
	// Args follow the program's name.
	Args    []string
	Environ []string
	Stdin   io.Reader
	Stdout  io.Writer
	Stderr  io.Writer
}

// ThisProcess describes the running program.
func ThisProcess(core api.Core, language suite.Language, version string) Process {
	executable, _ := os.Executable() // without it no daemon starts, which is reported then
	return Process{
		Core: core, Language: language, Version: version, Executable: executable,
		Args: os.Args[1:], Environ: withoutUVX(os.Environ(), executable), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
}

// app is what the commands share.
type app struct {
	Process

	// settings are those of the environment alone. A fault in them is the service's to report, and leaves the defaults here.
	settings config.Config
	build    wire.Build
	logLevel logLevel
	noDaemon bool
}

func newApp(process Process) *app {
	settings, _ := config.FromEnviron(process.Environ)
	return &app{
		Process:  process,
		settings: settings,
		build:    wire.ThisBuild(process.Version, process.Executable),
		logLevel: logLevel(zerolog.ErrorLevel),
	}
}

// Main runs the command, and returns its exit status once every process that it started has ended.
func Main(ctx context.Context, process Process) (status int) {
	proc.BecomeConfined()
	if isHook(process.Args) {
		defer alwaysSucceed(process.Stderr, &status)
	}
	a := newApp(process)
	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	end, chosen := errors.AsType[*exit](err)
	if !chosen {
		a.complain(err.Error() + "\nSee `" + cmd.CommandPath() + " --help`.")
		return exitRefused
	}
	if end.cause != nil {
		a.complain(end.cause.Error())
	}
	return end.status
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "shadowlens",
		Short: "See what a patch would break in a Python project, before it touches the disk",
		Long: `shadowlens applies a patch to a private mirror of a Python project, and reports
the pyright and ruff findings that the patch introduces or fixes, in any file.`,
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetArgs(append([]string{}, a.Args...)) // given nil, cobra would read os.Args
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().Var(&a.logLevel, "log-level",
		"log to standard error from this `level` up: trace, debug, info, warn, error or off")
	offer(root, "log-level", logLevelNames()...)
	root.PersistentFlags().BoolVar(&a.noDaemon, "no-daemon", false, "work in this process alone, sharing nothing with editors or later runs")
	root.AddCommand(a.checkCommand(), a.daemonCommand(), a.doctorCommand(), a.hookCommand(), a.initCommand(),
		a.lspCommand(), a.mcpCommand(), a.proposalCommand(), a.toolsCommand(), a.trustCommand(), a.verifyCommand())
	return root
}

// offer gives shell completion the values of one of cmd's flags.
func offer(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// rootFlag adds --root to a command that works on one workspace.
func rootFlag(cmd *cobra.Command, root *string) {
	cmd.Flags().StringVar(root, "root", "", "the workspace's `directory` (default: the current one)")
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
}

func (a *app) complain(message string) { a.printToStderr(format.Red.Of("shadowlens: "), message) }

func (a *app) warn(message string) { a.printToStderr(format.Yellow.Of("warning: "), message) }

func (a *app) printToStderr(lead format.Span, message string) {
	p := a.newPage(a.Stderr)
	p.Item(lead, format.Plain.Of(a.scrub(message)))
	_ = p.Print(a.Stderr) // there is nowhere left to say that this failed
}

// scrub prepares text that, unlike a report's, has not been redacted yet.
func (a *app) scrub(text string) string {
	text, _ = redact.New(a.settings.RedactionLiterals()).Redact(redact.Printable(text))
	return text
}
