package cli

import (
	"context"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/verify"
)

// verifiedReport is the JSON of check --verify: a report with one more member, which is null if the patch was not checked.
type verifiedReport struct {
	*reply.Report
	Verify *verifyResult `json:"verify"`
}

// verifyResult is the verification that check --verify adds to a validation.
type verifyResult struct {
	// Status is passed, failed, skipped (no profile matches) or error.
	Status api.Status `json:"status"`
	// Tests is null if no runner told of any.
	Tests  *verify.JSONTests `json:"tests"`
	Report string            `json:"report"`
	Run    *api.Run          `json:"run"`

	lines []verify.Line
}

func (a *app) newVerifyResult(run *api.Run, err error) *verifyResult {
	if err != nil {
		lines := a.verifyError(err)
		return &verifyResult{Status: "error", Report: verify.Text(lines), lines: lines}
	}
	lines := verify.Lines(run)
	return &verifyResult{Status: run.Status, Tests: verify.TestsOf(run), Report: verify.Text(lines), Run: run, lines: lines}
}

// verifyChecked runs the project's checks on a patch that has been validated.
func (a *app) verifyChecked(ctx context.Context, service api.Service, candidates []admit.Candidate, proposalID string, affected bool) (*api.Run, error) {
	request := candidates[0].Request
	req := verify.Request{Affected: affected}
	// As a proposal, the run shows beside the patch in editors. The proposal may have ended, or its daemon may have gone.
	if proposalID != "" && !request.AlreadyApplied {
		req.Proposal, _ = service.Proposal(ctx, proposalID)
	}
	var root fspath.Abs
	var err error
	switch {
	case request.AlreadyApplied: // the workspace itself holds the patch
		root, err = project.Locate(request.Root, request.Caller.Dir, a.Environ)
		if affected && err == nil {
			req.Applied, err = a.appliedChanges(candidates)
			req.Affected = len(req.Applied) > 0 // Without them, the patch's failures could pass for old ones.
		}
	case req.Proposal == nil:
		root, req.Changes, err = admit.Fit(request, a.Core.Files())
	}
	if err != nil {
		return nil, err
	}
	req.Dir = root.OS()
	return a.runChecks(ctx, service, req)
}

// appliedChanges returns what a patch on disk has changed in the workspace, or nothing if that is in doubt.
func (a *app) appliedChanges(candidates []admit.Candidate) ([]patch.Change, error) {
	if len(candidates) != 1 || candidates[0].Result != nil {
		return nil, nil
	}
	// A file that was passed over may be a test's data, or a module that it imports.
	if len(candidates[0].Request.NotChecked) > 0 {
		return nil, nil
	}
	_, changes, err := admit.Fit(candidates[0].Request, a.Core.Files())
	return changes, err
}
