package engine

import (
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
)

// confirmation is a proposal whose answer is still to be confirmed at the import bound.
type confirmation struct {
	// task has its outcomes, and is not concluded.
	*task
	proposal *api.Proposal
}

func (w *workspace) prepare(ctx context.Context) {
	w.eachIdleRunner(ctx, func(runner *check.Runner) { runner.Prepare(ctx) })
}

func (w *workspace) prefetch(ctx context.Context) {
	_ = w.recovering(func() error { // a panic is logged, and the next request reports any other fault
		w.confirmProposals(ctx)
		return w.fillBaselines(ctx)
	})
}

func (w *workspace) fillBaselines(ctx context.Context) error {
	if !w.isWarm() {
		return nil
	}
	disk, err := w.scanner.Scan(ctx, w.env.Project)
	if err != nil {
		return err
	}
	w.eachIdleRunner(ctx, func(runner *check.Runner) { runner.Prefetch(ctx, w.env, disk) })
	return nil
}

// eachIdleRunner passes over a checker that is still at work.
func (w *workspace) eachIdleRunner(ctx context.Context, work func(*check.Runner)) {
	for _, l := range w.lanes {
		if len(l.lock) == 0 {
			_ = l.use(ctx, work) // the caller sees that ctx has ended
		}
	}
}

// confirmLater queues a proposal if its answer is narrowed.
func (w *workspace) confirmLater(t *task, proposal *api.Proposal) {
	w.confirmations = slices.DeleteFunc(w.confirmations, w.isOutdated)
	if slices.ContainsFunc(t.outcomes, isNarrowed) {
		t.job = new(*t.job)
		t.job.Background = true
		t.job.Progress = func(string, int, int) {}
		w.confirmations = append(w.confirmations, &confirmation{t, proposal})
	}
}

func (w *workspace) isOutdated(c *confirmation) bool {
	return w.board.Proposal(c.proposal.ID) != c.proposal
}

// confirmProposals goes from the newest to the oldest. One that is interrupted stays in the queue.
func (w *workspace) confirmProposals(ctx context.Context) {
	for len(w.confirmations) > 0 {
		last := len(w.confirmations) - 1
		if c := w.confirmations[last]; !w.isOutdated(c) {
			w.confirm(ctx, c)
		}
		if ctx.Err() != nil {
			return
		}
		w.confirmations = slices.Delete(w.confirmations, last, last+1)
	}
}

// confirm corrects a proposal on the board if the import bound gives another answer.
func (w *workspace) confirm(ctx context.Context, c *confirmation) {
	t := c.clone()
	t.outcomes = slices.Clone(c.outcomes)
	contradicted := false
	for i, o := range c.outcomes {
		if !isNarrowed(o) {
			continue
		}
		if deep := w.deepen(ctx, t, o); deep.err == nil {
			contradicted = contradicted || contradicts(deep, o)
			t.outcomes[i] = deep
		}
	}
	if contradicted {
		corrected := renewed(c.proposal, t.proposal(t.conclude(ctx, w.core.language, c.proposal.ID)))
		corrected.Corrected = true
		corrected.Basis.Depth = api.ImportBound
		w.board.Replace(c.proposal, corrected)
	}
}
