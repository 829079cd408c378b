package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"shadowlens/internal/config"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
	"shadowlens/internal/session"
	"shadowlens/internal/validate"
)

type checkOptions struct {
	root   string
	mode   string
	json   bool
	verify bool
}

func (a *app) checkCommand() *cobra.Command {
	var opts checkOptions
	cmd := &cobra.Command{
		Use:   "check [PATCH]",
		Short: "Show what a patch would break",
		Long: `Show the findings that a patch would introduce or fix, without applying it.
PATCH is a file that holds a unified or git diff. Without one, or with -, read standard input.

Exit status: 0 the checks passed, 1 the patch needs revision, 2 bad usage or a refusal, 3 could not check.`,
		Example: `  shadowlens check fix.patch
  git diff HEAD feature | shadowlens check --mode strict
  shadowlens check --json --root ../api fix.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error { return a.check(cmd.Context(), args, opts) }),
	}
	rootFlag(cmd, &opts.root)
	cmd.Flags().StringVar(&opts.mode, "mode", "",
		"check the changed files (quick), all that the patch can reach (standard), or every file (strict)")
	offer(cmd, "mode", string(config.Quick), string(config.Standard), string(config.Strict))
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the report that an agent would get")
	cmd.Flags().BoolVar(&opts.verify, "verify", false, "also run the project's own checks, and so its code, on a copy with the patch applied")
	return cmd
}

func (a *app) check(ctx context.Context, args []string, opts checkOptions) error {
	patch, err := a.readPatch(args, a.settings.MaxPatchBytes)
	if err != nil {
		return err
	}
	request := validate.Request{
		Target: validate.Target{Root: opts.root}, Author: proposal.Author{ID: "cli", Name: "command line"}, Patch: &patch, Mode: opts.mode,
	}
	if !opts.json {
		request.MaxFindings = new(report.MaxListed)
	}

	var result *validate.Result
	var tried *trial
	err = a.withService(ctx, func(ctx context.Context, service session.Service, caller validate.Caller) (err error) {
		progress := a.newProgress()
		request.Caller = caller
		result, err = service.Validate(ctx, request, progress.show)
		progress.clear()
		if err == nil && !opts.json {
			p := a.newPage(a.Stdout)
			p.result(result)
			err = p.print(a.Stdout)
		}
		if err == nil && opts.verify {
			tried = a.try(ctx, service, request, result.Report)
		}
		return err
	})
	if err != nil {
		return err
	}

	switch {
	case opts.json && opts.verify:
		_, err = fmt.Fprintf(a.Stdout, "%s\n", tried.addTo(result.Report.JSON()))
	case opts.json:
		_, err = fmt.Fprintf(a.Stdout, "%s\n", result.Report.JSON())
	case tried != nil:
		err = a.printRun(a.Stdout, "\n"+tried.Report)
	}
	if err != nil {
		return err
	}
	status := statusOf(result.Report.Decision)
	if status == exitOK && tried != nil {
		status = statusOfRun(tried.Run, exitUnfinished)
	}
	return &exit{status: status}
}

func statusOf(decision report.Decision) int {
	switch decision {
	case report.ApplyPatch:
		return exitOK
	case report.RevisePatch:
		return exitFault
	case report.RejectRequest:
		return exitRefused
	default:
		return exitUnfinished
	}
}
