package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/check"
)

// lane gives one checker its work in one workspace, a piece at a time.
// A slow checker's work is detached: it goes on after the request that began it, and while the next one runs.
// Only the workspace's user calls its methods.
type lane struct {
	runner *check.Runner
	log    zerolog.Logger
	lock   semaphore

	// life is that of the detached work.
	life     context.Context
	end      context.CancelFunc
	detached sync.WaitGroup
	// dropWaiting cancels the latest detached work, unless that has begun.
	dropWaiting context.CancelFunc
}

func newLane(runner *check.Runner, log zerolog.Logger) *lane {
	l := &lane{runner: runner, log: log, lock: make(semaphore, 1), dropWaiting: func() {}}
	l.life, l.end = context.WithCancel(context.Background())
	return l
}

// use runs work when the runner is free, unless ctx ends first.
func (l *lane) use(ctx context.Context, work func(*check.Runner)) error {
	return l.lock.with(ctx, func() error {
		work(l.runner)
		return nil
	})
}

// detach queues work in place of any that is still waiting. The channel is closed once the work has ended or been dropped.
func (l *lane) detach(timeout time.Duration, work func(context.Context, *check.Runner)) <-chan struct{} {
	l.dropWaiting()
	ctx, cancel := context.WithTimeout(l.life, timeout)
	waiting, drop := context.WithCancel(ctx)
	l.dropWaiting = drop
	ended := make(chan struct{})
	l.detached.Go(func() {
		defer close(ended)
		defer cancel()
		_ = l.use(waiting, func(runner *check.Runner) { work(ctx, runner) }) // the owner sees that it did not run
	})
	return ended
}

// stop ends the detached work and the checker's process.
func (l *lane) stop() {
	l.end()
	l.detached.Wait()
	l.life, l.end = context.WithCancel(context.Background())
	l.runner.Stop()
}

// check runs a job when the runner is free.
func (l *lane) check(ctx context.Context, job *check.Job) outcome {
	o := l.unanswered(nil)
	if err := l.use(ctx, func(*check.Runner) { o = l.run(ctx, job) }); err != nil {
		o.err = err
	}
	return o
}

func (l *lane) unanswered(err error) outcome {
	return outcome{lane: l, spec: l.runner.Spec(), err: err}
}

// run has the checker do a job. The caller holds the lock.
func (l *lane) run(ctx context.Context, job *check.Job) outcome {
	o := l.unanswered(nil)
	defer logTime(l.log, "checker", string(o.spec.Name), time.Now())
	o.Result, o.err = l.runner.Check(ctx, job)
	// A package lists its language server last, and that is what normally answers. The toolchain remembers versions.
	for _, tool := range slices.Backward(o.spec.Package.Tools) {
		if o.Version == "" && o.status().Completed {
			o.Version, _ = job.Tools.Version(ctx, tool) // an answer holds without one
		}
	}
	return o
}
