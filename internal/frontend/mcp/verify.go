package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/project"
	"shadowlens/internal/verify"
)

func verifyTool() *mcp.Tool {
	return &mcp.Tool{
		Name:  "verify",
		Title: "Run the project's checks",
		Description: "Run the project's own tests, linters and build, chosen by marker files such as pyproject.toml, go.mod or package.json, " +
			"and get a short report of what failed and where. Call it after your edits. To test a patch before you write it, " +
			"give proposal_id, edits or patch_unified_diff: the commands then run in a private copy with the patch applied. " +
			"With tests=affected it names in seconds the Python tests that the change breaks, apart from those that failed before. " +
			"Either way this runs the project's code, and the patch's, with the user's rights. The first line says PASSED, FAILED or RUNNING.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)},
	}
}

type verifyCall struct {
	target

	runner            *verify.Runner
	proposalID, patch *string
	list              editList
	tests             string
	waitSeconds       *int
}

func (v *verifyCall) parameters() []parameter {
	return []parameter{
		textParameter("directory", &v.Root, "The project's directory. "+
			"Default: the proposal's workspace, or the project that holds the patch, or else the server's."),
		textParameter("proposal_id", &v.proposalID, "impact.proposal_id from your latest validate_patch: run on a copy with that patch applied. "+
			"Leave it out once you have written the patch."),
		textParameter("patch_unified_diff", &v.patch, "Instead of proposal_id: a patch that is not written yet, in any format of validate_patch."),
		v.list.parameter("Instead of proposal_id: edits that are not written yet, as for validate_patch."),
		v.baseParameter(),
		textParameter("tests", &v.tests, "all (default): the whole suite, and any failure fails it. "+
			"affected: only the tests that the patch can reach, and only new failures fail it. The first call records the whole suite. "+
			"Without a patch it compares with the last such call, so make one before you edit.", api.AllTests, api.AffectedTests),
		integerParameter("wait_seconds", &v.waitSeconds, "Answer RUNNING if the run takes longer than this. It goes on, and a later call "+
			"with the same directory, patch and tests gets its result, unless files have changed. Default: wait for the end."),
	}
}

func (v *verifyCall) run(ctx context.Context, _ api.Author, progress func(api.Progress)) ([]byte, error) {
	req, err := v.request(ctx)
	if err != nil {
		return nil, err
	}
	run, err := v.runner.Verify(ctx, req, func(run *api.Run) {
		if progress != nil {
			progress(verify.Step(run))
		}
	})
	if err != nil {
		// The runner's errors name their cause and the next step, so they need none of the general advice.
		failure, _ := errors.AsType[*api.Failure](err)
		return nil, cmp.Or(failure, api.Failf(api.InternalError, "%v", err))
	}
	return []byte(verify.Report(run)), nil
}

func (v *verifyCall) request(ctx context.Context) (req verify.Request, err error) {
	req = verify.Request{Dir: v.Root, Base: v.Caller.Dir.OS()}
	if v.waitSeconds != nil {
		if *v.waitSeconds < 0 {
			return req, api.Failf(api.BadArgument, "wait_seconds is %d, and must not be negative", *v.waitSeconds)
		}
		req.Wait = new(time.Duration(*v.waitSeconds) * time.Second)
	}
	if v.list.unknownKey != nil {
		return req, v.list.unknownKey
	}
	if err := v.dropEmptyArguments(); err != nil {
		return req, err
	}
	hasPatch := v.patch != nil || v.list.edits != nil || v.proposalID != nil
	if req.Affected, err = api.WantsAffected(v.tests, v.conciseServer && hasPatch); err != nil {
		return req, api.Failf(api.BadArgument, "%v", err)
	}
	switch {
	case v.patch != nil || v.list.edits != nil:
		err = v.addPatch(ctx, &req)
	case v.baseID != "":
		err = api.Failf(api.BadArgument, "base_proposal_id needs edits or patch_unified_diff; to test a proposal as it is, give proposal_id")
	case v.proposalID != nil:
		err = v.addProposal(ctx, &req)
	case v.Root == "" && !project.HoldsAny(v.Caller.Dir, v.markers):
		req.Dir = v.surroundings().Own().OS()
	}
	return req, err
}

func (v *verifyCall) addPatch(ctx context.Context, req *verify.Request) error {
	placed, _, err := v.place(ctx, api.Request{Patch: v.patch, Edits: v.list.edits})
	if err != nil {
		return err
	}
	root, changes, err := admit.Fit(placed, v.files)
	if err != nil {
		return err
	}
	req.Dir = root.OS()
	req.Changes = changes
	req.Notes = v.untested(root)
	return nil
}

func (v *verifyCall) addProposal(ctx context.Context, req *verify.Request) error {
	p, err := v.service.Proposal(ctx, *v.proposalID)
	if err != nil {
		return err
	}
	if p == nil {
		return api.Failf(api.BadArgument, "unknown proposal %.80q: %s; "+
			"if you have written the patch, leave proposal_id out, and else call validate_patch again",
			*v.proposalID, summary.WhenProposalsEnd)
	}
	dir, _ := project.Locate(v.Root, v.Caller.Dir, v.Caller.Environ) // the runner reports a bad directory
	if v.Root != "" && slices.Contains(v.surroundings().Around(p.Root), dir) {
		req.Changes, _ = admit.Restate(p.Changes, p.Root, dir)
		return nil
	}
	req.Proposal = p
	req.Notes = v.untested(p.Root)
	return nil
}

// untested names the projects around a root that the caller has not chosen itself.
func (v *verifyCall) untested(root fspath.Abs) (notes []string) {
	if v.Root != "" {
		return nil
	}
	for _, outer := range v.surroundings().Around(root) {
		notes = append(notes, "Not tested: the code around this project, in "+outer.OS()+". Give that as directory.")
	}
	return notes
}

// dropEmptyArguments allows for clients that fill in every argument, and refuses a call that names two patches.
//
//	{"proposal_id": "", "patch_unified_diff": "…"}              the patch
//	{"proposal_id": "", "patch_unified_diff": "", "edits": []}  the real tree
//	{"patch_unified_diff": ""}                                  an error, since the caller may believe that it sent a patch
func (v *verifyCall) dropEmptyArguments() error {
	hasID := v.proposalID != nil && *v.proposalID != ""
	hasPatch := v.patch != nil && *v.patch != ""
	hasEdits := len(v.list.edits) > 0
	if hasID && hasPatch || hasEdits && (hasID || hasPatch) {
		return api.Failf(api.BadArgument, "give only one of proposal_id, edits and patch_unified_diff")
	}
	sentAll := v.proposalID != nil && v.patch != nil && v.list.edits != nil
	if !hasID && !hasPatch && !hasEdits && !sentAll {
		return nil
	}
	if !hasID {
		v.proposalID = nil
	}
	if !hasPatch {
		v.patch = nil
	}
	if !hasEdits {
		v.list.edits = nil
	}
	return nil
}

func (v *verifyCall) answer(reply []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}}
}

func (v *verifyCall) refuse(failure *api.Failure) *mcp.CallToolResult {
	return v.misused(errors.New(failure.Detail))
}

func (v *verifyCall) misused(err error) *mcp.CallToolResult {
	const most = 4000 // characters; a patch's error may quote lines of any length
	failed := v.answer(fmt.Appendf(nil, "verify error: %.*s", most, v.redact(redact.Printable(err.Error()))))
	failed.IsError = true
	return failed
}
