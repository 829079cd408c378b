package cli

import (
	"context"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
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
	Report string     `json:"report"`
	Run    *api.Run   `json:"run"`
}

func (a *app) newVerifyResult(run *api.Run, err error) *verifyResult {
	if err != nil {
		return &verifyResult{Status: "error", Report: a.verifyError(err)}
	}
	return &verifyResult{Status: run.Status, Report: verify.Report(run), Run: run}
}

// verifyChecked runs the project's checks on a patch that has been validated.
func (a *app) verifyChecked(ctx context.Context, service api.Service, request api.Request, proposalID string) (*api.Run, error) {
	var req verify.Request
	// As a proposal, the run shows beside the patch in editors. The proposal may have ended, or its daemon may have gone.
	if proposalID != "" && !request.AlreadyApplied {
		req.Proposal, _ = service.Proposal(ctx, proposalID)
	}
	var root fspath.Abs
	var err error
	switch {
	case request.AlreadyApplied: // the workspace itself holds the patch
		root, err = project.Locate(request.Root, request.Caller.Dir, a.Environ)
	case req.Proposal == nil:
		root, req.Changes, err = admit.Fit(request, a.Core.Files())
	}
	if err != nil {
		return nil, err
	}
	req.Dir = root.OS()
	return a.runChecks(ctx, service, req)
}
