package engine

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/patch"
)

// recheck renews a proposal's verdict, unless ctx ends or a request needs the workspace. The proposal then stays as it is.
// seen is the disk for which the recheck was asked.
func (e *engine) recheck(ctx context.Context, p *api.Proposal, seen api.Inputs) {
	t := e.newTask(api.Request{
		Target: p.Basis.Target, Author: p.Author, Changes: p.Changes,
		Mode: string(p.Mode), Depth: p.Basis.Depth, NotChecked: p.Basis.NotChecked,
	})
	t.renews = p
	t.inputs = seen
	if t.Refused() {
		e.board.Replace(p, unchecked(p, t.finish(ctx), seen))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, t.Config.RequestTimeout())
	defer cancel()
	_ = e.pool.use(ctx, t.Root, recheck, func(ctx context.Context, w *workspace) error { // the follower asks again
		err := w.run(ctx, t, func(api.Progress) {})
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil
		}
		if result := w.answerOrFail(ctx, t, err); !result.Proposes() {
			e.board.Replace(p, unchecked(p, result, seen))
		}
		return nil
	})
}

// renewed returns a proposal with the verdict of another check of the same changes.
func renewed(p, checked *api.Proposal) *api.Proposal {
	next := *checked
	next.ID = p.ID
	next.Made = p.Made
	next.Revision = p.Revision
	return &next
}

// unchecked returns a proposal whose recheck has failed. It stays, since the fault may be a setting that is half typed.
func unchecked(p *api.Proposal, failed *api.Result, seen api.Inputs) *api.Proposal {
	reason := "it could not be checked again: " + failed.Unanswered().Detail
	next := renewed(p, &api.Proposal{
		Author: p.Author, Root: p.Root, Changes: p.Changes, Basis: p.Basis, Mode: p.Mode, Suppressions: p.Suppressions,
		Decision: api.ApplyPatch, NothingChecked: true,
		NotChecked: lists.Map(p.Changes, func(c patch.Change) api.Gap { return api.Gap{File: c.Path(), Reason: reason} }),
	})
	next.Basis.Inputs = seen
	return next
}

// Supersede ends the proposal that its author had made before a patch which could not become one.
func (e *engine) Supersede(ending api.Ending) {
	state, _ := e.board.State()
	i := slices.IndexFunc(state.Proposals, func(p *api.Proposal) bool {
		return p.Root == ending.Root && p.Author.ID == ending.Author.ID && p.Made.Before(ending.At)
	})
	if i >= 0 {
		e.endUnlessWritten(state.Proposals[i], ending.Reason)
	}
}

// endUnlessWritten ends a proposal for a reason. One that was written while nobody looked had ended before, and needs none.
func (e *engine) endUnlessWritten(p *api.Proposal, reason string) {
	if left, err := e.fit(p); isWritten(p, left, err) {
		reason = ""
	}
	e.board.End(p, reason)
}
