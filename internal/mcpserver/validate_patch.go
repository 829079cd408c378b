package mcpserver

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/config"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
	"shadowlens/internal/validate"
)

func validatePatchTool() *mcp.Tool {
	return &mcp.Tool{
		Name:  "validate_patch",
		Title: "Validate a patch",
		Description: "Find out what a patch would break in a Python project, before you apply it. " +
			"The patch is applied to a private copy and checked with pyright and ruff; the workspace is never changed. " +
			"The reply lists only what the patch introduces or fixes, also in files that it does not touch. Read `decision` first. " +
			"apply_patch: the checks passed. revise_patch: see impact.introduced and blockers. " +
			"fix_tooling, request_human_review, reject_request: the patch was not checked, and blockers says why.",
		Annotations: readOnly(),
	}
}

type validatePatch struct {
	target
	structured

	request validate.Request
}

func (v *validatePatch) parameters() []parameter {
	r := &v.request
	return []parameter{
		text("patch_unified_diff", &r.Patch,
			"A unified or git diff against the files on disk, with paths relative to the workspace. "+
				"It may create, delete and rename files. Hunks are placed by their text, so line numbers need not be exact."),
		v.rootParameter(),
		texts("changed_files", &r.ChangedFiles,
			"Relative paths. With a patch: optional, and must equal its targets. Without one: the files to check as they are."),
		text("mode", &r.Mode, "quick: the changed files only, so broken callers are missed. "+
			"standard (default): every file that the patch can reach. strict: every file.", "quick", "standard", "strict"),
		text("safety_mode", &r.SafetyMode, "read_only (default), or preview_safe_fixes to get ruff's safe fixes as diffs too.",
			"read_only", "preview_safe_fixes"),
		integer("max_findings", &r.MaxFindings,
			"List up to this many introduced findings, and as many fixed (0 to 200). Without it, the reply is cut to 8,000 bytes."),
		text("request_id", &r.RequestID, "Echoed in the reply. Default: a UUID."),
		v.overridesParameter(),
	}
}

func (v *validatePatch) run(ctx context.Context, author proposal.Author, progress func(validate.Progress)) ([]byte, error) {
	v.request.Target, v.request.Author = v.Target, author
	result, err := v.service.Validate(ctx, v.request, progress)
	if err != nil {
		return nil, err
	}
	return result.Report.JSON(), nil
}

func (v *validatePatch) refuse(stop *report.Stop) *mcp.CallToolResult {
	return result(report.Build(report.Outcome{
		RequestID:  cmp.Or(v.request.RequestID, uuid.NewString()),
		Root:       cmp.Or(v.Root, v.Caller.Dir),
		Config:     v.settings(),
		Mode:       config.Mode(v.request.Mode),
		SafetyMode: config.SafetyMode(v.request.SafetyMode),
		Stop:       stop,
	}).JSON())
}
