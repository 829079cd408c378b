package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/project"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/around"
	"shadowlens/internal/frontend/cli/format"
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
	staged  bool
	// since is nil without the flag. An empty revision, as from an unset variable, is an error.
	since    *string
	verify   bool
	affected bool

	installTools bool
}

func (a *app) checkCommand() *cobra.Command {
	var opts checkOptions
	cmd := &cobra.Command{
		Use:   "check [PATCH]",
		Short: "Show what a patch would break",
		Long: `Show the findings that a patch would introduce or fix, without applying it.
PATCH is a file that holds a unified or git diff. Without one, or with -, read standard input.
With --applied, show what a change that is on disk already has broken.
With --staged or --since, take the change from git.
If a checker is missing, a terminal gets an offer to install it.

Exit status: 0 the checks passed, 1 the patch needs revision, 2 bad usage or a refusal, 3 could not check.`,
		Example: `  shadowlens check fix.patch
  git diff HEAD feature | shadowlens check --mode strict
  shadowlens check --staged
  shadowlens check --since origin/main --format github
  shadowlens check --verify --affected fix.patch
  shadowlens check --json --root ../api fix.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error { return a.check(cmd.Context(), args, opts) }),
	}
	rootFlag(cmd, &opts.root)
	cmd.Flags().StringVar(&opts.mode, "mode", "",
		"check the changed files (quick), all that the patch can reach (standard), or every file (strict)")
	offer(cmd, "mode", string(config.Quick), string(config.Standard), string(config.Strict))
	cmd.Flags().BoolVar(&opts.applied, "applied", false, "the patch is on disk already, as the output of git diff is")
	cmd.Flags().BoolVar(&opts.staged, "staged", false, "compare git's index with HEAD, whatever the disk holds")
	cmd.Flags().Func("since", "compare the disk, with its untracked files, against a git `revision`", func(revision string) error {
		opts.since = &revision
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("applied", "staged", "since")
	cmd.Flags().StringVar(&opts.format, "format", "", "print text (the default), json, github (annotations) or sarif")
	offer(cmd, "format", formatText, formatJSON, formatGitHub, formatSARIF)
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the report that an agent would get, as --format json does")
	cmd.Flags().BoolVar(&opts.verify, "verify", false, "also run the project's own checks, and so its code, on a copy with the patch applied")
	cmd.Flags().BoolVar(&opts.affected, "affected", false, "with --verify: run only the tests that can reach the patch, and fail only for new failures")
	cmd.Flags().BoolVar(&opts.installTools, "install-tools", false, "if a checker is missing, download and install it without asking")
	return cmd
}

// chooseFormat sets the format, and refuses options that contradict each other.
func (o *checkOptions) chooseFormat() error {
	if o.json {
		o.format = cmp.Or(o.format, formatJSON)
	}
	o.format = cmp.Or(o.format, formatText)
	switch {
	case !slices.Contains([]string{formatText, formatJSON, formatGitHub, formatSARIF}, o.format):
		return refuse("--format is %q, and must be text, json, github or sarif", o.format)
	case o.json && o.format != formatJSON:
		return refuse("--json contradicts --format %s; give one of them", o.format)
	case o.affected && !o.verify:
		return refuse("--affected chooses the tests of --verify; give both")
	case o.verify && o.forCI():
		return refuse("--format %s has no place for --verify; run `shadowlens verify` as a step of its own", o.format)
	}
	return nil
}

func (o *checkOptions) readsGit() bool { return o.staged || o.since != nil }

func (o *checkOptions) forCI() bool { return o.format == formatGitHub || o.format == formatSARIF }

func (a *app) check(ctx context.Context, args []string, opts checkOptions) error {
	if err := opts.chooseFormat(); err != nil {
		return err
	}
	result, verified, err := a.validate(ctx, args, opts)
	if err != nil {
		if opts.forCI() { // whoever reads only the output must not take silence for a pass
			failed := api.FailedResult(api.Request{}, a.settings, api.Failf(failureCode(err), "%v", err))
			_ = a.printResult(failed, nil, opts) // the first error is the one to report
		}
		return err
	}
	if err := a.printResult(result, verified, opts); err != nil {
		return err
	}
	status := statusOf(result.Decision())
	if status == exitOK && verified != nil {
		status = statusOfRun(verified.Run, exitUnfinished)
	}
	return &exit{status: status}
}

func failureCode(err error) api.FailureCode {
	if end, ok := errors.AsType[*exit](err); ok && end.status == exitRefused {
		return api.BadArgument
	}
	return api.InternalError
}

// validate checks the patch, and does so again if missing checkers get installed. It prints the text format itself.
func (a *app) validate(ctx context.Context, args []string, opts checkOptions) (*api.Result, *verifyResult, error) {
	request, err := a.checkRequest(args, opts)
	if err != nil {
		return nil, nil, err
	}
	result, verified, err := a.runCheck(ctx, request, opts)
	if err != nil {
		return nil, nil, err
	}
	if missing := a.missingPackages(result); len(missing) > 0 {
		installed, err := a.offerToInstall(ctx, missing, opts)
		if installed && err == nil {
			result, verified, err = a.runCheck(ctx, request, opts)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if result.Unanswered() != nil {
		return result, nil, a.printText(a.withUsableRemedy(result), opts)
	}
	return result, verified, nil
}

// checkRequest reads the patch, unless git has the change. The request has no target yet.
func (a *app) checkRequest(args []string, opts checkOptions) (api.Request, error) {
	request := api.Request{Author: api.Author{ID: "cli", Name: "command line"}, AlreadyApplied: opts.applied, Mode: opts.mode}
	if opts.applied || opts.readsGit() || opts.forCI() { // a gate has the last word
		request.Depth = api.ImportBound
	}
	if opts.readsGit() {
		if len(args) > 0 {
			return request, refuse("--staged and --since take the change from git, and no patch such as %s", args[0])
		}
		return request, nil
	}
	patch, err := a.readPatch(args, a.settings.MaxPatchBytes)
	request.Patch = &patch
	return request, err
}

// runCheck checks the patch once. If that gives an answer, it prints the text, and then goes on to the slow verification if asked.
func (a *app) runCheck(ctx context.Context, request api.Request, opts checkOptions) (result *api.Result, verified *verifyResult, err error) {
	err = a.withService(ctx, func(ctx context.Context, service api.Service, caller api.Caller) error {
		request.Target = a.checkTarget(caller, opts)
		candidates, err := a.candidates(ctx, request, opts)
		if err != nil {
			return refuse("%w", err)
		}
		result, err = a.validateCandidates(ctx, service, candidates)
		if err != nil || result.Unanswered() != nil {
			return err
		}
		err = a.printText(result, opts)
		if err == nil && opts.verify {
			verified = a.newVerifyResult(a.verifyChecked(ctx, service, candidates, result.Effect.ProposalID, opts.affected))
		}
		return err
	})
	return result, verified, err
}

// checkTarget says where to check. The paths of a patch start at the working directory, but git's changes are those of its whole project.
func (a *app) checkTarget(caller api.Caller, opts checkOptions) api.Target {
	if opts.root == "" && opts.readsGit() {
		caller.Dir = admit.NewSurroundings(caller, a.Core.Files(), nil).Own()
	}
	return api.Target{Caller: caller, Root: opts.root}
}

// candidates returns the ways to read the change, of which there is at least one.
func (a *app) candidates(ctx context.Context, request api.Request, opts checkOptions) ([]admit.Candidate, error) {
	git := admit.Git{Files: a.Core.Files(), Environ: a.Environ}
	switch {
	case opts.since != nil:
		since, err := git.Since(ctx, request, *opts.since)
		return []admit.Candidate{since}, err
	case opts.staged:
		staged, err := git.Staged(ctx, request)
		if unstaged := staged.Request.Without; opts.verify && len(unstaged) > 0 {
			err = fmt.Errorf("--verify runs the files on disk, and /%s is not as staged; stage or stash it", unstaged[0].Path())
		}
		return []admit.Candidate{staged}, err
	}
	return admit.Candidates(request, a.Core.Files())
}

// validateCandidates returns the first result that does not pass, or else the first.
func (a *app) validateCandidates(ctx context.Context, service api.Service, candidates []admit.Candidate) (_ *api.Result, err error) {
	var first *api.Result
	for _, candidate := range candidates {
		result := candidate.Result
		if result == nil {
			progress := a.newProgress()
			result, err = a.validateWidely(ctx, service, candidate.Request, progress.show)
			progress.clear()
		}
		if err != nil || result.Decision() != api.ApplyPatch {
			return result, err
		}
		first = cmp.Or(first, result)
	}
	return first, nil
}

// validateWidely also looks for callers around the working directory, unless --root has drawn the line.
func (a *app) validateWidely(ctx context.Context, service api.Service, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	if req.Root != "" {
		return service.Validate(ctx, req, progress)
	}
	files := a.Core.Files()
	validator := around.Validator{
		Service: service, Files: files, Follow: a.Core.Follow, Surroundings: admit.NewSurroundings(req.Caller, files, nil),
		Within: req.Patch == nil, // git's changes are those of every project in the repository
	}
	return validator.Validate(ctx, req, progress)
}

// printText prints a result if the format is text.
func (a *app) printText(result *api.Result, opts checkOptions) error {
	if opts.format != formatText {
		return nil
	}
	p := a.newPage(a.Stdout)
	p.Result(result)
	return p.Print(a.Stdout)
}

// printResult prints what validate has not.
func (a *app) printResult(result *api.Result, verified *verifyResult, opts checkOptions) error {
	var out []byte
	switch {
	case opts.format == formatGitHub:
		out = format.GitHub(result, a.rootFromTop(opts))
	case opts.format == formatSARIF:
		out = format.SARIF(result, a.rootFromTop(opts), a.Version)
	case opts.format == formatJSON:
		report := reply.Build(result, nil)
		var object any = report
		if opts.verify {
			object = verifiedReport{report, verified}
		}
		out = format.JSON(object)
	case verified != nil:
		return a.printRun(a.Stdout, append([]verify.Line{{}}, verified.lines...))
	}
	if _, err := a.Stdout.Write(out); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// rootFromTop returns a workspace's path from the top of its repository. It is "" at the top, and outside any repository.
func (a *app) rootFromTop(opts checkOptions) fspath.Rel {
	dir, _ := os.Getwd() // without it, and for a bad root, the check has failed and names no file
	target := a.checkTarget(api.NewCaller(fspath.FromOS(dir), a.Environ), opts)
	root, _ := project.Locate(target.Root, target.Caller.Dir, a.Environ)
	top, _ := project.GitTop(root)
	rel, _ := top.Rel(root)
	return rel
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
