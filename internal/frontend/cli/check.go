package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/verify"
)

// The formats of check.
const (
	formatText   = "text"
	formatJSON   = "json"
	formatGitHub = "github"
	formatSARIF  = "sarif"
)

type checkOptions struct {
	root    string
	mode    string
	format  string
	json    bool
	applied bool
	verify  bool
}

func (a *app) checkCommand() *cobra.Command {
	var opts checkOptions
	cmd := &cobra.Command{
		Use:   "check [PATCH]",
		Short: "Show what a patch would break",
		Long: `Show the findings that a patch would introduce or fix, without applying it.
PATCH is a file that holds a unified or git diff. Without one, or with -, read standard input.
With --applied, show what a change that is on disk already has broken.

Exit status: 0 the checks passed, 1 the patch needs revision, 2 bad usage or a refusal, 3 could not check.`,
		Example: `  shadowlens check fix.patch
  git diff HEAD feature | shadowlens check --mode strict
  git diff HEAD | shadowlens check --applied
  shadowlens check --json --root ../api fix.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error { return a.check(cmd.Context(), args, opts) }),
	}
	rootFlag(cmd, &opts.root)
	cmd.Flags().StringVar(&opts.mode, "mode", "",
		"check the changed files (quick), all that the patch can reach (standard), or every file (strict)")
	offer(cmd, "mode", string(config.Quick), string(config.Standard), string(config.Strict))
	cmd.Flags().BoolVar(&opts.applied, "applied", false, "the patch is on disk already, as the output of git diff is")
	cmd.Flags().StringVar(&opts.format, "format", "", "print text (the default), json, github (annotations) or sarif")
	offer(cmd, "format", formatText, formatJSON, formatGitHub, formatSARIF)
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the report that an agent would get, as --format json does")
	cmd.Flags().BoolVar(&opts.verify, "verify", false, "also run the project's own checks, and so its code, on a copy with the patch applied")
	return cmd
}

// settle chooses the format, and refuses options that contradict each other.
func (o *checkOptions) settle() error {
	if o.json {
		o.format = cmp.Or(o.format, formatJSON)
	}
	switch o.format = cmp.Or(o.format, formatText); {
	case !slices.Contains([]string{formatText, formatJSON, formatGitHub, formatSARIF}, o.format):
		return refuse("--format is %q, and must be text, json, github or sarif", o.format)
	case o.json && o.format != formatJSON:
		return refuse("--json contradicts --format %s; give one of them", o.format)
	case o.verify && o.forCI():
		return refuse("--format %s has no place for --verify; run `shadowlens verify` as a step of its own", o.format)
	}
	return nil
}

func (o *checkOptions) forCI() bool { return o.format == formatGitHub || o.format == formatSARIF }

func (a *app) check(ctx context.Context, args []string, opts checkOptions) error {
	if err := opts.settle(); err != nil {
		return err
	}
	report, tried, err := a.validate(ctx, args, opts)
	if err != nil {
		if opts.forCI() { // whoever reads only the output must not take silence for a pass
			failed := reply.Build(api.FailedResult(api.Request{}, a.settings, api.Failf(kindOf(err), "%v", err)), nil)
			_ = a.printReport(failed, nil, opts) // the first error is the one to report
		}
		return err
	}
	if err := a.printReport(report, tried, opts); err != nil {
		return err
	}
	status := statusOf(report.Decision)
	if status == exitOK && tried != nil {
		status = statusOfRun(tried.Run, exitUnfinished)
	}
	return &exit{status: status}
}

func kindOf(err error) api.FailureCode {
	if end, ok := errors.AsType[*exit](err); ok && end.status == exitRefused {
		return api.BadArgument
	}
	return api.InternalError
}

// validate checks the patch, and verifies it if asked. It prints the text format itself, ahead of the slow verification.
func (a *app) validate(ctx context.Context, args []string, opts checkOptions) (report *reply.Report, tried *trial, err error) {
	patch, err := a.readPatch(args, a.settings.MaxPatchBytes)
	if err != nil {
		return nil, nil, err
	}
	request := api.Request{
		Target: api.Target{Root: opts.root}, Author: api.Author{ID: "cli", Name: "command line"},
		Patch: &patch, AlreadyApplied: opts.applied, Mode: opts.mode,
	}
	if opts.format != formatJSON {
		request.MaxFindings = new(reply.MaxListed)
	}
	readings := []reading{{request: request}}
	if opts.applied {
		if readings, err = a.sift(request); err != nil {
			return nil, nil, err
		}
	}

	err = a.withService(ctx, func(ctx context.Context, service api.Service, caller api.Caller) (err error) {
		request.Caller = caller
		result, err := a.validateAll(ctx, service, caller, readings)
		if err != nil {
			return err
		}
		if report = reply.Build(result, request.MaxFindings); opts.format == formatText {
			p := a.newPage(a.Stdout)
			p.result(result)
			err = p.print(a.Stdout)
		}
		if err == nil && opts.verify {
			try := a.try
			if opts.applied {
				try = a.tryInPlace
			}
			tried = try(ctx, service, request, report)
		}
		return err
	})
	return report, tried, err
}

// validateAll returns the result of the first reading that does not pass, or else of the first.
func (a *app) validateAll(ctx context.Context, service api.Service, caller api.Caller, readings []reading) (*api.Result, error) {
	var first *api.Result
	for _, r := range readings {
		if r.request.Caller = caller; r.result == nil {
			progress := a.newProgress()
			var err error
			r.result, err = service.Validate(ctx, r.request, progress.show)
			if progress.clear(); err != nil {
				return nil, err
			}
		}
		if r.result.Decision() != api.ApplyPatch {
			return r.result, nil
		}
		first = cmp.Or(first, r.result)
	}
	return first, nil
}

// printReport prints what validate has not.
func (a *app) printReport(report *reply.Report, tried *trial, opts checkOptions) error {
	place, _ := a.findCheckout(opts.root)
	var out []byte
	switch {
	case opts.format == formatGitHub:
		out = annotations(report, place.prefix)
	case opts.format == formatSARIF:
		out = redact.PrintableJSON(sarif(report, place.prefix, a.Version))
	case opts.format == formatJSON && opts.verify:
		out = append(redact.PrintableJSON(tried.addTo(report.JSON())), '\n')
	case opts.format == formatJSON:
		out = append(redact.PrintableJSON(report.JSON()), '\n')
	case tried != nil:
		return a.printRun(a.Stdout, "\n"+tried.Report)
	}
	if _, err := a.Stdout.Write(out); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// tryInPlace runs the project's checks on the workspace itself, which holds an applied patch.
func (a *app) tryInPlace(ctx context.Context, service api.Service, request api.Request, report *reply.Report) *trial {
	if report.Impact == nil {
		return nil
	}
	place, _ := a.findCheckout(request.Root)
	run, err := a.runChecks(ctx, service, verify.Request{Dir: place.root})
	if err != nil {
		return &trial{Status: "error", Report: a.verifyError(err)}
	}
	return &trial{Status: run.Status, Report: verify.Report(run), Run: run}
}

func statusOf(decision api.Decision) int {
	switch decision {
	case api.ApplyPatch:
		return exitOK
	case api.RevisePatch:
		return exitFault
	case api.RejectRequest:
		return exitRefused
	default:
		return exitUnfinished
	}
}
