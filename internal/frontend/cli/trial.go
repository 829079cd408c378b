package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/verify"
)

// trial is the verification that check --verify adds to a validation.
type trial struct {
	// Status is passed, failed, skipped (no profile matches) or error.
	Status api.Status `json:"status"`
	Report string     `json:"report"`
	Run    *api.Run   `json:"run"`
}

// try runs the project's checks on a validated patch. It returns nil if the validation did not get as far as a proposal.
func (a *app) try(ctx context.Context, service api.Service, request api.Request, report *reply.Report) *trial {
	if report.Impact == nil {
		return nil
	}
	// As a proposal, the run shows beside the patch in editors. That may have ended already, or its daemon have gone.
	var req verify.Request
	var err error
	if id := report.Impact.ProposalID; id != nil {
		req.Proposal, _ = service.Proposal(ctx, *id)
	}
	if req.Proposal == nil {
		var root fspath.Abs
		root, req.Changes, err = admit.Fit(request, a.Core.Files())
		req.Dir = root.OS()
	}
	var run *api.Run
	if err == nil {
		run, err = a.runChecks(ctx, service, req)
	}
	if err != nil {
		return &trial{Status: "error", Report: a.verifyError(err)}
	}
	return &trial{Status: run.Status, Report: verify.Report(run), Run: run}
}

// addTo returns a JSON object with the trial, which may be nil, as its last member.
func (t *trial) addTo(object []byte) []byte {
	member, _ := json.Marshal(t) // it holds nothing that could fail
	return fmt.Appendf(nil, `%s,"verify":%s}`, bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")), member)
}
