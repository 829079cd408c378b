package engine

import (
	"context"
	"time"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

// toolLookupTime bounds the search for the tools that a result lists.
const toolLookupTime = 10 * time.Second

// task is an admitted request on its way to an answer.
type task struct {
	*admit.Task
	env     check.Env
	author  api.Author
	started time.Time
	// changes are the patch's, with each deletion and creation that amount to a rename joined. newJob sets them.
	changes []patch.Change
	// original is the workspace without the patch, once it has been scanned.
	original *vfs.Snapshot
}

// proposes reports whether the task's patch becomes a proposal, if its check completes.
func (t *task) proposes() bool { return t.Patch != nil && !t.Result.AlreadyApplied }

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
func (t *task) proposal(patched *vfs.Snapshot, result *api.Result) *api.Proposal {
	effect := result.Effect
	p := &api.Proposal{
		ID: effect.ProposalID, Author: t.author, Root: t.Root, Made: time.Now(), Changes: t.Patch.Changes,
		Decision: api.RevisePatch, Mode: result.Mode, FilesChecked: effect.FilesChecked,
		NothingChecked: result.NothingChecked(), NotChecked: result.NotChecked,
		Introduced: effect.Introduced, Fixed: effect.Fixed, Suppressions: effect.Suppressions,
		Sources: map[fspath.Rel][]byte{},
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
		if content, err := patched.Read(t.Root.Join(f.File)); err == nil {
			p.Sources[f.File] = content
		}
	}
	return p
}
