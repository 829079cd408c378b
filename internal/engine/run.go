package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/vfs"
)

// run checks a task.
func (w *workspace) run(ctx context.Context, t *task, progress func(api.Progress)) error {
	watch := &stopwatch{log: w.log}
	defer watch.enter("")
	w.env = t.env
	defer func() { w.lastCheck = time.Now() }()
	advance := func(message string, done, total int) {
		watch.enter(message)
		progress(api.Progress{Message: message, Done: done, Total: total})
	}
	return w.recovering(func() error {
		advance("Reading the workspace", 0, 0)
		disk, err := w.scanner.Scan(ctx, t.Project)
		if err != nil {
			return err
		}
		if t.proposes() && t.renews == nil {
			t.inputs = w.core.inputs(ctx, t.env, disk)
		}
		job := w.newJob(t, disk)
		job.Progress = advance
		t.job = job
		watch.enter("Choosing the scope")
		w.check(ctx, t)
		return nil
	})
}

// newJob builds the two sides of a check on a scan of the disk.
func (w *workspace) newJob(t *task, disk *vfs.Snapshot) *check.Job {
	if len(t.Without) > 0 {
		disk = disk.With(undo(fspath.Top, t.Without))
	}
	job := &check.Job{
		Env: t.env, Before: disk, After: disk, AsIs: t.Patch == nil,
		Mode: t.Result.Mode, Background: t.renews != nil, HasRoom: t.hasRoom,
	}
	job.Beyond = lists.Map(t.request.Beyond, t.Root.Join)
	for _, rel := range t.Targets {
		job.Changed = append(job.Changed, t.Root.Join(rel))
	}
	if t.Patch != nil {
		// The patch was fitted to files that may have changed since. Both sides are built on what it saw.
		original, patched := sides(t.Root, t.Patch.Changes)
		if t.Result.AlreadyApplied {
			original = undo(t.Root, t.Patch.Changes)
		}
		_, outsideAfter := sides(fspath.Top, t.request.Outside)
		job.Before = disk.With(slices.Concat(original, undo(fspath.Top, t.request.Outside)))
		job.After = job.Before.With(slices.Concat(patched, outsideAfter))
		job.Outside = lists.Map(outsideAfter, func(edit vfs.Edit) fspath.Abs { return edit.Path })
		t.changes = withMoves(t.Patch.Changes)
		job.Revisions = revisions(t.changes, w.core.language.Anchors)
	}
	return job
}

// check runs the chosen checkers side by side, and leaves their outcomes in the task.
func (w *workspace) check(ctx context.Context, t *task) {
	job := t.job
	chosen := w.core.choose(ctx, t.env, job.Before, job.After)
	outcomes := make([]outcome, len(chosen.indexes))
	slow := map[int]*slowCheck{}
	var running sync.WaitGroup
	for index, l := range w.lanes {
		switch i := slices.Index(chosen.indexes, index); {
		case i < 0:
			l.stop() // the project may have gone over to another checker
		case l.runner.Spec().Slow && t.request.Background && t.request.Depth == api.Narrowed:
			outcomes[i] = l.leftOut()
		case l.runner.Spec().Slow:
			if t.request.Background || t.renews != nil {
				_ = l.use(ctx, func(*check.Runner) {}) // its check would take the place of one that is still waiting
			}
			slow[i] = startSlowCheck(l, t)
		default:
			running.Go(func() { outcomes[i] = checkInTime(ctx, l, t) })
		}
	}
	running.Wait()

	for i, o := range outcomes {
		if gap, ok := chosen.fallbacks[o.spec.Name]; ok && o.Required {
			outcomes[i].Gaps = append(outcomes[i].Gaps, gap)
			t.Result.Notes = append(t.Result.Notes, api.Notef("checker_missing",
				"the project configures %s, but %s gave this answer: %s", gap.Checker, o.spec.Name, gap.Reason))
		}
	}
	if t.request.Depth == api.ImportBound {
		outcomes = w.deepenInTime(ctx, t, outcomes)
	}
	for i, c := range slow {
		outcomes[i] = w.await(ctx, t, c)
	}
	t.outcomes = outcomes
	if t.renews == nil {
		t.late = w.collectLate(t)
	}
}

// answerOrFail returns the result of a task whose run has ended with err.
func (w *workspace) answerOrFail(ctx context.Context, t *task, err error) (result *api.Result) {
	if err == nil {
		err = w.recovering(func() error {
			result = w.answer(ctx, t)
			return nil
		})
	}
	if err != nil {
		admit.Fail(&t.Result, err)
		return t.finish(ctx)
	}
	return result
}

// answer concludes a task that has run, and puts its proposal on the board.
func (w *workspace) answer(ctx context.Context, t *task) *api.Result {
	unconcluded := t.clone()
	result := t.conclude(ctx, w.core.language, uuid.NewString())
	if !result.Proposes() {
		return result
	}
	proposal := t.proposal(result)
	if t.renews == nil {
		w.board.Publish(proposal)
	} else {
		proposal = renewed(t.renews, proposal)
		w.board.Replace(t.renews, proposal)
	}
	w.confirmLater(unconcluded, proposal)
	return result
}
