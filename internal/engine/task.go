package engine

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// toolLookupTime bounds the search for the tools that a result lists.
const toolLookupTime = 10 * time.Second

// task is an admitted request on its way to an answer.
type task struct {
	*admit.Task
	request api.Request
	// renews is the proposal that the task checks again, if any. Nobody waits for such a task.
	renews  *api.Proposal
	env     check.Env
	started time.Time
	// hasRoom is for the job.
	hasRoom func(memory int64) bool
	// changes are the patch's, with each deletion and creation that amount to a rename joined. newJob sets them.
	changes []patch.Change

	// inputs are for the proposal's basis.
	inputs api.Inputs
	// job is set once the workspace has been scanned, and outcomes once the checkers have ended.
	job      *check.Job
	outcomes []outcome
	// late is for Effect.Late.
	late []finding.Finding
}

// proposes reports whether the task's patch becomes a proposal, if its check completes.
func (t *task) proposes() bool {
	return t.Patch != nil && !t.Result.AlreadyApplied && len(t.request.Beyond) == 0 && !t.request.Unpublished
}

// conclude returns the answer that the task's outcomes give. A patch that editors can show gets the proposal id.
func (t *task) conclude(ctx context.Context, language check.Language, proposalID string) *api.Result {
	failure := gather(&t.Result, t.job, withAdvice(t.outcomes))
	if failure != nil {
		admit.Fail(&t.Result, failure)
	}
	effect := t.Result.Effect
	if effect == nil {
		return t.finish(ctx)
	}
	effect.Introduced = reviewed(effect.Introduced, t.outcomes)
	isAdvice := func(f finding.Finding) bool { return !f.Blocks() && !t.Result.IsFormatter(f.Source) }
	effect.Late = slices.DeleteFunc(reviewed(t.late, t.outcomes), isAdvice)
	// Editors know two verdicts. An unfinished check can show that a patch needs revision, but never that it passes.
	if t.proposes() && (failure == nil || effect.Blocks()) {
		effect.ProposalID = proposalID
	}
	if t.Patch != nil {
		effect.Repairs = t.Patch.Repairs
		effect.NormalizedPatch = t.Patch.Normalized
		effect.Suppressions = language.Suppressions(t.changes)
	}
	result := t.finish(ctx)
	result.Effect.SourceLines = t.sourceLines(result.Effect)
	result.Effect.Cells = t.cellPositions(language, result.Effect.Introduced)
	return result
}

// clone returns a task that can be concluded apart from this one.
func (t *task) clone() *task {
	clone := *t
	clone.Task = new(*t.Task)
	clone.Result.Notes = slices.Clone(t.Result.Notes)
	clone.Result.NotChecked = slices.Clone(t.Result.NotChecked)
	return &clone
}

// finish returns the answer to a task that has ended.
func (t *task) finish(ctx context.Context) *api.Result {
	// A deadline that ended the check must not make the tools look absent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toolLookupTime)
	defer cancel()
	t.Result.Tools = t.env.Tools.Available(ctx)
	t.Result.Audit.PermissionDecisions = append(t.Result.Audit.PermissionDecisions, t.env.Tools.Decisions()...)
	t.Result.Duration = time.Since(t.started)
	return t.Result.Finish(t.Config)
}

// proposal describes a checked patch for the editors.
func (t *task) proposal(result *api.Result) *api.Proposal {
	effect := result.Effect
	p := &api.Proposal{
		ID: effect.ProposalID, Author: t.request.Author, Root: t.Root, Made: time.Now(), Changes: t.Patch.Changes,
		Decision: api.RevisePatch, Mode: result.Mode, FilesChecked: effect.FilesChecked,
		NothingChecked: result.NothingChecked(), NotChecked: result.NotChecked,
		Introduced: effect.Introduced, Fixed: effect.Fixed, Suppressions: effect.Suppressions,
		Sources: map[fspath.Rel][]byte{}, Basis: t.basis(),
	}
	if result.Decision() == api.ApplyPatch {
		p.Decision = api.ApplyPatch
	}
	held := map[fspath.Rel]bool{}
	for _, change := range p.Changes {
		held[change.NewPath] = true
	}
	for _, f := range effect.Introduced {
		if held[f.File] {
			continue
		}
		held[f.File] = true
		if content, err := t.job.After.Read(t.Root.Join(f.File)); err == nil {
			p.Sources[f.File] = content
		}
	}
	return p
}

// priority returns the task's rank in the queue. Only a hook sets a limit, so that tells one.
func (t *task) priority() priority {
	isHook := t.request.Limit != 0
	isDeep := t.request.Depth == api.ImportBound
	switch {
	case t.request.Background:
		return recheck
	case isHook && isDeep:
		return turnHook
	case isHook:
		return editHook
	case isDeep, t.Result.Mode == config.Strict:
		return long
	}
	return ordinary
}
