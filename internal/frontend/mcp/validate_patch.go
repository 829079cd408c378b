package mcp

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/around"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/mcp/reply"
)

func validatePatchTool() *mcp.Tool {
	return &mcp.Tool{
		Name:  "validate_patch",
		Title: "Validate a patch",
		Description: "Find out what a change would break in a Python project, before you write it: above all a new signature, name or type " +
			"that other files use. Send the change as `edits` or as `patch_unified_diff`. It is applied to a private copy and checked " +
			"with pyright and ruff. The reply lists only what the change introduces or fixes, also in files that it does not touch, " +
			"so a first try finds the callers for you.\n" +
			"Nothing is written. A call starts from the files on disk or, with base_proposal_id, from an earlier proposal.\n" +
			"Read `decision` first. apply_patch: the static checks passed; now write the change with your own edit tools. " +
			"revise_patch: send fixes for impact.introduced, with impact.proposal_id as base_proposal_id; if impact is null the change did not fit, " +
			"and blockers shows the real text. fix_tooling, request_human_review, reject_request: the check did not finish, " +
			"and blockers says why. impact.not_checked names what no checker covered.\n" +
			"If you have written the change already, send it (`git diff` is best) with already_applied. No tests are run: that is `verify`.",
		Annotations: readOnly(),
	}
}

type validatePatch struct {
	target
	structured

	follow  judge.Follow
	request api.Request
	list    editList
}

func (v *validatePatch) parameters() []parameter {
	r := &v.request
	return []parameter{
		v.list.parameter("The change as a list, applied in order, so that each edit sees the result of those before it. Each is " +
			"{path, old_string, new_string, replace_all?}, {path, content} or {path, delete: true}. Give this or patch_unified_diff."),
		textParameter("patch_unified_diff", &r.Patch,
			"The change as text: a unified or git diff, a Codex `*** Begin Patch` envelope, or SEARCH/REPLACE blocks under their files' paths. "+
				"Paths are relative, as in edits. Hunks are placed by their text, so line numbers need not be exact."),
		v.baseParameter(),
		booleanParameter("already_applied", &r.AlreadyApplied, "true: the change is on disk already, and is compared with the files as they were before it. "+
			"It must show the old text, which edits with content or delete do not."),
		v.rootParameter(),
		textsParameter("changed_files", &r.ChangedFiles,
			"Leave out when you send a change, or list exactly its files. Alone: relative paths to check as they are, old findings included."),
		textParameter("mode", &r.Mode, "quick: the changed files only, so broken callers are missed. "+
			"standard (default): every file that the patch can reach. strict: every file.", "quick", "standard", "strict"),
		textParameter("safety_mode", &r.SafetyMode, "read_only (default), or preview_safe_fixes to get ruff's safe fixes as diffs too.",
			"read_only", "preview_safe_fixes"),
		integerParameter("max_findings", &r.MaxFindings,
			"List up to this many introduced findings, and as many fixed (0 to 200). Without it, the reply is cut to 8,000 bytes."),
		textParameter("request_id", &r.RequestID, "Echoed in the reply. Default: a UUID."),
		v.overridesParameter(),
		v.formatParameter("full (default), or concise: only the decision, the findings with their lines, ready fixes and what was not checked."),
	}
}

func (v *validatePatch) run(ctx context.Context, author api.Author, progress func(api.Progress)) ([]byte, error) {
	if err := cmp.Or(v.checkFormat(), v.list.unknownKey); err != nil {
		return nil, err
	}
	v.request.Author = author
	v.request.Edits = v.list.edits
	req, under, err := v.place(ctx, v.request)
	if err != nil {
		return nil, err
	}
	validate := v.service.Validate
	if v.Root == "" {
		wide := around.Validator{Service: v.service, Files: v.files, Follow: v.follow, Surroundings: v.surroundings(), Within: true}
		validate = wide.Validate
	}
	result, err := validate(ctx, req, progress)
	if err != nil {
		return nil, err
	}
	if result.Proposes() {
		v.remember(ctx, result.Effect.ProposalID, under.proposal)
	} else if _, supersedes := api.Superseding(req, result); supersedes {
		v.bases.supersede()
	}
	return v.render(result, v.request.MaxFindings), nil
}

// remember keeps a new proposal as a base for later calls. It is no reason to withhold the answer if that fails.
func (v *validatePatch) remember(ctx context.Context, id string, under *api.Proposal) {
	made, _ := v.service.Proposal(ctx, id)
	if made == nil {
		return
	}
	v.bases.remember(base{made, v.Root})
	// The board replaces an author's proposal only within one workspace.
	if under != nil && under.Author.ID == made.Author.ID && under.Root != made.Root {
		_ = v.service.Dismiss(ctx, under.ID)
	}
}

func (v *validatePatch) render(result *api.Result, maxFindings *int) []byte {
	if v.isConcise() {
		origin := fspath.FromOS(result.Root)
		if v.Root == "" {
			origin = osutil.RealPath(v.Caller.Dir)
		}
		return reply.BuildConcise(result, maxFindings, origin).JSON()
	}
	return reply.Build(result, maxFindings).JSON()
}

func (v *validatePatch) refuse(failure *api.Failure) *mcp.CallToolResult {
	v.request.Target = v.Target
	return result(v.render(api.FailedResult(v.request, v.settings(), failure), nil))
}
