package engine

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// maxLate bounds the slow checks that are kept for authors who never come back.
const maxLate = 16

// slowCheck is a slow checker's part of a job.
type slowCheck struct {
	lane   *lane
	author api.Author
	job    *check.Job
	// outcome may be read once ended is closed.
	ended   <-chan struct{}
	outcome outcome
}

func startSlowCheck(l *lane, t *task) *slowCheck {
	job := *t.job
	job.Progress = func(string, int, int) {} // the request may be over
	c := &slowCheck{lane: l, author: t.request.Author, job: &job, outcome: l.unanswered(context.DeadlineExceeded)}
	c.ended = l.detach(t.Config.RequestTimeout(), func(ctx context.Context, _ *check.Runner) { c.outcome = l.run(ctx, &job) })
	return c
}

func (c *slowCheck) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// await returns a slow check's outcome or, once the task's patience is over, one which says that it is late.
func (w *workspace) await(ctx context.Context, t *task, c *slowCheck) outcome {
	var deadline <-chan time.Time
	if t.request.Patience != 0 {
		deadline = time.After(time.Until(t.started.Add(t.request.Patience)))
	}
	name := c.lane.runner.Spec().Name
	if !c.hasEnded() {
		t.job.Progress("Waiting for "+string(name), 0, 0)
	}
	select {
	case <-c.ended:
	case <-deadline:
	case <-ctx.Done():
		return c.lane.unanswered(context.Cause(ctx))
	}
	if c.hasEnded() {
		return c.outcome
	}
	o := c.lane.unanswered(nil)
	o.Reason = "it had not finished in time"
	// A check at the import bound is final, as at a turn's end or a commit. There the checker counts as one that could not run.
	isLate := t.request.Depth == api.Narrowed
	o.Gaps = []api.Gap{{Checker: name, Reason: o.Reason, Late: isLate}}
	if isLate {
		w.late = append(w.late[max(0, len(w.late)+1-maxLate):], c)
	}
	return o
}

// leftOut is the outcome of a slow checker that was not asked, since its work could not be interrupted.
func (l *lane) leftOut() outcome {
	o := l.unanswered(nil)
	o.Reason = "it is left to the full check"
	o.Gaps = []api.Gap{{Checker: o.spec.Name, Reason: o.Reason, Late: true}}
	return o
}

// collectLate returns what the author's late checks have found, if they have ended, and as far as the lines are still there.
// A final check judges all that the author has done, so it drops them.
func (w *workspace) collectLate(t *task) (found []finding.Finding) {
	isFinal := t.request.Depth == api.ImportBound
	w.late = slices.DeleteFunc(w.late, func(c *slowCheck) bool {
		if c.author.ID != t.request.Author.ID || !isFinal && !c.hasEnded() {
			return false
		}
		if !isFinal && c.outcome.err == nil {
			found = append(found, stillThere(c.outcome.lateFindings(), c.job.After, t.job.After)...)
		}
		return true
	})
	return found
}

// lateFindings returns the findings that block, and a formatter's.
func (o outcome) lateFindings() []finding.Finding {
	return lists.Filter(o.Introduced, func(f finding.Finding) bool { return f.Blocks() || o.spec.Kind == api.KindFormat })
}

// stillThere moves findings to the same lines of a later snapshot, and drops those whose line is gone.
func stillThere(findings []finding.Finding, earlier, later *vfs.Snapshot) (moved []finding.Finding) {
	lines := map[fspath.Rel]*text.LineMap{}
	for _, f := range findings {
		if lines[f.File] == nil {
			path := earlier.Root().Join(f.File)
			lines[f.File] = text.NewLineMap(earlier.Tree().Content(path), later.Tree().Content(path))
		}
		if line, kept := lines[f.File].Forward(f.Range.StartLine - 1); kept {
			moved = append(moved, movedTo(line+1, f))
		}
	}
	return moved
}
