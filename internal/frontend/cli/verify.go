package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/verify"
)

type verifyFlags struct {
	affected, json bool
}

func (a *app) verifyCommand() *cobra.Command {
	var patchFile string
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [DIR]",
		Short: "Run the project's tests and linters, with or without a patch",
		Long: `Run the commands of each profile whose marker file is in DIR, by default the current directory.
A Python project needs none: its test runner and its environment are detected, and doctor shows them.
The profiles are in $VERIFY_MCP_CONFIG, or else in ~/.config/verify-mcp.json, which the first run writes.
With --patch the commands run in a private copy with the patch applied. Either way this runs the project's code with your rights.

With --affected only the tests that can reach the change run, and only new failures count. The change is the patch
or, without one, what has changed since the last such run. The first run records the whole suite.

Exit status: 0 passed, 1 failed, 2 an error, or no profile matches.`,
		Example: `  shadowlens verify
  shadowlens verify --affected --patch fix.patch
  shadowlens verify ../api --affected --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			var patch *string
			if cmd.Flags().Changed("patch") {
				text, err := a.readPatch([]string{patchFile}, a.settings.MaxPatchBytes)
				if err != nil {
					return a.verifyFailed(err)
				}
				patch = &text
			}
			return a.verify(cmd.Context(), strings.Join(args, ""), patch, flags)
		}),
	}
	cmd.Flags().StringVar(&patchFile, "patch", "", "run on a copy with the diff in this `file` applied; - reads standard input")
	cmd.Flags().BoolVar(&flags.affected, "affected", false, "run only the tests that can reach the change, and fail only for new failures")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the result as one line of JSON")
	return cmd
}

func (a *app) verify(ctx context.Context, dir string, patch *string, flags verifyFlags) error {
	var run *api.Run
	err := a.withService(ctx, func(ctx context.Context, service api.Service, caller api.Caller) (err error) {
		req := verify.Request{Dir: dir, Base: string(caller.Dir), Affected: flags.affected}
		if patch != nil {
			root, changes, err := admit.Fit(api.Request{Target: api.Target{Caller: caller, Root: dir}, Patch: patch}, a.Core.Files())
			if err != nil {
				return err
			}
			req.Dir = root.OS()
			req.Changes = changes
		}
		run, err = a.runChecks(ctx, service, req)
		return err
	})
	if _, signalled := errors.AsType[*exit](err); signalled {
		return err
	}
	if err != nil {
		return a.verifyFailed(err)
	}
	if flags.json {
		_, err = a.Stdout.Write(append(verify.JSON(run), '\n'))
	} else {
		err = a.printRun(a.Stdout, verify.Lines(run))
	}
	if err != nil {
		return a.verifyFailed(err)
	}
	return &exit{status: statusOfRun(run, exitRefused)}
}

func (a *app) verifyFailed(err error) error {
	_ = a.printRun(a.Stderr, a.verifyError(err)) // there is nowhere left to say that this failed
	return &exit{status: exitRefused}
}

func (a *app) verifyError(err error) []verify.Line {
	texts := strings.Split("verify error: "+a.scrub(err.Error()), "\n")
	lines := lists.Map(texts, func(text string) verify.Line { return verify.Line{Text: text} })
	lines[0].Status = api.Failed
	return lines
}

// statusOfRun returns otherwise if there is no verdict.
func statusOfRun(run *api.Run, otherwise int) int {
	switch {
	case run != nil && run.Status == api.Passed:
		return exitOK
	case run != nil && run.Status == api.Failed:
		return exitFault
	default:
		return otherwise
	}
}

func (a *app) verifyRunner(service api.Service) *verify.Runner {
	return verify.NewRunner(verify.Options{
		RuntimeDir: a.ownRuntimeDir(), Environ: a.Environ, Language: a.Language, Publish: service.PublishRun, Log: a.logger(),
	})
}

// runChecks waits for one run, and shows its progress.
func (a *app) runChecks(ctx context.Context, service api.Service, req verify.Request) (*api.Run, error) {
	runner := a.verifyRunner(service)
	defer runner.Close()
	progress := a.newProgress()
	defer progress.clear()
	return runner.Verify(ctx, req, func(run *api.Run) { progress.show(verify.Step(run)) })
}

// printRun prints the text that an agent gets, in colour on a terminal.
func (a *app) printRun(stream io.Writer, lines []verify.Line) error {
	if !a.colours(stream) {
		texts := lists.Map(lines, func(line verify.Line) string { return format.Inert(redact.Printable(line.Text)) })
		_, err := io.WriteString(stream, strings.Join(texts, "\n")+"\n")
		return err
	}
	p := a.newPage(stream)
	for _, line := range lines {
		p.Line(styleOf(line).Of(line.Text))
	}
	return p.Print(stream)
}

func styleOf(line verify.Line) format.Style {
	switch {
	case line.IsHeading:
		return format.Bold
	case line.Status == api.Passed:
		return format.Green
	case line.Status == api.Failed:
		return format.Red
	case line.Status == api.Skipped, line.Status == api.Cancelled:
		return format.Dim
	default:
		return format.Plain
	}
}
