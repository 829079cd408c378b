package engine

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/check"
)

// quietPeriod is the pause between a check and the long work that follows it.
// Edits come in bursts, each outdates that work, and a language server cannot be interrupted within a file.
const quietPeriod = 2 * time.Second

// recheck is a proposal whose answer is still to be confirmed at the import bound.
type recheck struct {
	// task has its outcomes, and is not concluded.
	*task
	proposal *api.Proposal
}

// prefetch does all the work between two requests. It keeps what it has done when cancelled.
func (w *workspace) prefetch(ctx context.Context) {
	w.eachIdleRunner(ctx, func(runner *check.Runner) { runner.Prepare(ctx) })
	if clock.Sleep(ctx, time.Until(w.lastCheck.Add(quietPeriod))) != nil {
		return
	}
	_ = w.recovering(func() error { // a panic is logged, and the next request reports any other fault
		w.recheckProposals(ctx)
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

// eachIdleRunner passes over a slow checker that is still at work.
func (w *workspace) eachIdleRunner(ctx context.Context, work func(*check.Runner)) {
	for _, l := range w.lanes {
		if len(l.lock) == 0 {
			_ = l.use(ctx, work) // the caller sees that ctx has ended
		}
	}
}

// recheckLater queues a proposal if its answer is narrowed.
func (w *workspace) recheckLater(t *task, proposal *api.Proposal) {
	w.rechecks = slices.DeleteFunc(w.rechecks, w.hasEnded)
	if slices.ContainsFunc(t.outcomes, isNarrowed) {
		t.job = new(*t.job)
		t.job.Background = true
		t.job.Progress = func(string, int, int) {}
		w.rechecks = append(w.rechecks, &recheck{t, proposal})
	}
}

func (w *workspace) hasEnded(r *recheck) bool { return w.board.Proposal(r.proposal.ID) == nil }

// recheckProposals goes from the newest to the oldest. One that is interrupted stays in the queue.
func (w *workspace) recheckProposals(ctx context.Context) {
	for len(w.rechecks) > 0 {
		last := len(w.rechecks) - 1
		if r := w.rechecks[last]; !w.hasEnded(r) {
			w.recheck(ctx, r)
		}
		if ctx.Err() != nil {
			return
		}
		w.rechecks = slices.Delete(w.rechecks, last, last+1)
	}
}

// recheck corrects a proposal on the board if the import bound gives another answer.
func (w *workspace) recheck(ctx context.Context, r *recheck) {
	t := r.clone()
	t.outcomes = slices.Clone(r.outcomes)
	contradicted := false
	for i, o := range r.outcomes {
		if !isNarrowed(o) {
			continue
		}
		if deep := w.deepen(ctx, t, o); deep.err == nil {
			contradicted = contradicted || contradicts(deep, o)
			t.outcomes[i] = deep
		}
	}
	if contradicted {
		corrected := t.proposal(t.conclude(ctx, w.core.language, r.proposal.ID))
		corrected.ID = r.proposal.ID
		corrected.Made = r.proposal.Made
		corrected.Corrected = true
		w.board.Correct(corrected)
	}
}
