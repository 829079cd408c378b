package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
)

// handoverTime is how long a checker whose time has run out gets to hand over what it has.
const handoverTime = 400 * time.Millisecond

var errTimedOutInQueue = api.Failf(api.TimedOut, "Nothing was checked, since all of the time went in waiting for other checks.")

// cancelAt ends a context with check.ErrNoTime. It sets no deadline, since a checker that misses one counts as hung and is stopped.
func cancelAt(ctx context.Context, end time.Time) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(time.Until(end), func() { cancel(check.ErrNoTime) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// limitWait ends a context at the task's limit, unless endWait has been called by then.
func (t *task) limitWait(parent context.Context) (ctx context.Context, endWait func()) {
	if t.request.Limit == 0 {
		return parent, func() {}
	}
	ctx, cancel := context.WithCancelCause(parent)
	timer := time.AfterFunc(time.Until(t.started.Add(t.request.Limit)), func() { cancel(errTimedOutInQueue) })
	return ctx, func() { timer.Stop() }
}

// checkInTime gives up on a checker at the task's limit, so that what is known by then still reaches the caller.
func checkInTime(ctx context.Context, l *lane, t *task) outcome {
	if t.request.Limit == 0 {
		return l.check(ctx, t.job)
	}
	ctx, cancel := cancelAt(ctx, t.started.Add(t.request.Limit))
	defer cancel()
	o := l.checkOrLeave(ctx, *t.job)
	if o.err == nil || !errors.Is(context.Cause(ctx), check.ErrNoTime) {
		return o
	}
	extent := ""
	if partial, ok := errors.AsType[*check.PartialError](o.err); ok {
		o.isPartial = true
		extent = fmt.Sprintf(" Its answer is partial: it has only what is certain in %d of %d files.", partial.Checked, partial.Total)
	}
	o.err = api.Failf(api.TimedOut, "%s had not finished after %.0f s.%s", o.spec.Name, t.request.Limit.Seconds(), extent)
	return o
}

// checkOrLeave is check for a context from cancelAt. A checker that is slow to notice the end keeps the lane, and not the answer.
func (l *lane) checkOrLeave(ctx context.Context, job check.Job) outcome {
	var mu sync.Mutex // guards progress, which must not be told anything once the request may be over
	progress := job.Progress
	job.Progress = func(message string, done, total int) {
		mu.Lock()
		defer mu.Unlock()
		progress(message, done, total)
	}
	answered := make(chan outcome, 1)
	l.detached.Go(func() { answered <- l.check(ctx, &job) })
	select {
	case o := <-answered:
		return o
	case <-ctx.Done():
	}
	select {
	case o := <-answered:
		return o
	case <-time.After(handoverTime):
	}
	mu.Lock()
	defer mu.Unlock()
	progress = func(string, int, int) {}
	return l.unanswered(context.Cause(ctx))
}
