package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/frontend/lsp/overlay"
)

var (
	errBusy          = errors.New("a patch is being applied already")
	errPartlyApplied = errors.New("the patch may be applied in part, so look over its files or revert it")
)

// apply has the editor make the whole patch as one edit, and remembers it for a revert.
func (s *server) apply(ctx context.Context, v *view, t target) error {
	if !s.applying.CompareAndSwap(false, true) {
		return errBusy
	}
	defer s.applying.Store(false)

	p, err := v.proposal(t)
	if err == nil && (t.ProposalID == "" || t.Implied) {
		err = s.lastPreviewed.confirm(p.ID)
	}
	// The view may be out of date: after a double click, the first click has applied the patch already.
	var isVerdictStale bool
	if err == nil {
		p, isVerdictStale, err = s.refitted(ctx, p)
	}
	var applied *appliedPatch
	if err == nil {
		applied, err = s.applyProposal(ctx, p)
	}
	if errors.Is(err, errPartlyApplied) {
		return err
	}
	if err != nil {
		return fmt.Errorf("the patch was not applied: %w", err)
	}
	s.lastPreviewed.forget(v, p.ID)
	// The proposal ends first, or each save would have it fitted to a half-saved tree.
	err = s.Service.Dismiss(s.connCtx, p.ID)
	s.save(ctx, applied.toSave())
	s.keepApplied(applied.withSavedTexts(s.view()))
	s.announce(applied, applyWarnings(p, isVerdictStale))
	if err != nil {
		return fmt.Errorf("the patch was applied, but its proposal could not be dismissed: %w", err)
	}
	return nil
}

func (s *server) applyProposal(ctx context.Context, p *overlay.Proposal) (*appliedPatch, error) {
	isModified, err := s.modifiedBuffers(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := s.view().planEdit(p, isModified)
	if err != nil {
		return nil, err
	}
	applied := newAppliedPatch(plan)
	err = s.sendEdit(ctx, plan, "Patch by "+authorName(p.Author))
	// Neither VS Code nor Neovim says how far it got with an edit that failed.
	if err != nil && s.view().traceOf(applied).isPresent() {
		s.keepApplied(applied)
		return nil, fmt.Errorf("%w: %w", errPartlyApplied, err)
	}
	if stopped, ok := errors.AsType[*stoppedError](err); ok {
		return nil, fmt.Errorf("%w: %w", errPartlyApplied, stopped)
	}
	if err != nil {
		return nil, err
	}
	applied.awaitReports(plan)
	s.keepApplied(applied)
	return applied, nil
}

// stoppedError says that the editor made only the first steps of an edit.
type stoppedError struct {
	step   int
	reason string
}

func (e *stoppedError) Error() string {
	return fmt.Sprintf("the editor stopped at step %d: %s", e.step, e.reason)
}

func (s *server) sendEdit(ctx context.Context, plan *editPlan, label string) error {
	edit := plan.workspaceEdit()
	if len(edit.Changes)+len(edit.DocumentChanges) == 0 {
		return nil
	}
	var answer struct {
		Applied       bool
		FailureReason string
		FailedChange  int
	}
	params := &protocol.ApplyWorkspaceEditParams{Label: new(plan.client.plainMessage(label)), Edit: edit}
	if err := s.call(ctx, "workspace/applyEdit", params, &answer); err != nil {
		return fmt.Errorf("the editor failed: %w", err)
	}
	reason := cmp.Or(answer.FailureReason, "it gave no reason")
	switch {
	case answer.Applied:
		return nil
	case answer.FailedChange > 0 && !plan.client.atomicEdits:
		return &stoppedError{answer.FailedChange + 1, reason}
	}
	return fmt.Errorf("the editor declined: %s", reason)
}

// applyWarnings returns a sentence for a verdict that was not known, and one for what no edit can do.
func applyWarnings(p *overlay.Proposal, isVerdictStale bool) (warnings []string) {
	if isVerdictStale {
		warnings = append(warnings, "Files had changed since its check, and it had no new verdict yet.")
	}
	var steps []string
	for _, file := range p.Files {
		steps = append(steps, file.ManualSteps()...)
	}
	if len(steps) > 0 {
		warnings = append(warnings, "An editor cannot do all of this patch. It is left to you to "+strings.Join(steps, "; ")+".")
	}
	return warnings
}
