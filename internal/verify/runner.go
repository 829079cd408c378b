package verify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/suite"
)

const (
	// resultTTL is how long a result waits for somebody to collect it.
	resultTTL = time.Hour
	// maxRememberedDirs bounds the directories whose outputs are remembered. Forgetting one can only make a run look out of date.
	maxRememberedDirs = 32
)

var errClosed = errors.New("shadowlens is shutting down")

// Options configure a Runner.
type Options struct {
	RuntimeDir fspath.Abs
	// Environ is the caller's whole environment. The commands get it, and it locates the configuration.
	Environ []string
	// Language finds and runs the project's tests. It is required.
	Language suite.Language
	// Publish, if set, is told of each step of a run. Its errors are only logged.
	Publish func(context.Context, *api.Run) error
	Log     zerolog.Logger
}

// Request says what to verify.
type Request struct {
	// Dir is by default the proposal's root, or else Base. It may start with ~, or be relative to Base.
	Dir string
	// Base is by default the working directory.
	Base string
	// With a Proposal, or with Changes to Dir whose paths have been judged safe, the commands run in a replica.
	Proposal *api.Proposal
	Changes  []patch.Change
	// Affected asks for only the tests that the patch can reach or, without one, what has changed since the last such run.
	// The commands then run in the workspace's kept replica.
	Affected bool
	// Applied, in place of a patch, holds changes to Dir that are on disk already. Affected then asks for the tests that they can reach.
	Applied []patch.Change
	// Notes are the caller's own sentences for the report.
	Notes []string
	// Unasked, with Affected, says that no person or agent has asked for the run. It then needs trust, and is confined.
	// Only test runners run, since no other command can tell a new failure from an old one. Applied is the change, even if it is empty.
	Unasked bool
	// OnlyRecord, with Unasked, ends the run once it has recorded the tests without Applied. Editors are not told of it.
	OnlyRecord bool
	// Wait, if set, is how long to wait for the end. A run that is still going then is returned as it stands, and goes on.
	Wait *time.Duration
}

// Runner runs commands in this process. It is safe for concurrent use.
type Runner struct {
	opts Options
	// ctx ends at Close.
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex // guards jobs, outputs, each job's callers, and the start of workers
	// jobs holds, by their plan's key, the runs that are going on or whose result nobody has had.
	jobs map[string]*job
	// outputs has an entry for each directory in which commands have run lately, the oldest first.
	outputs []dirOutputs
}

// dirOutputs names the files, other than sources, that changed during the last run in a directory.
type dirOutputs struct {
	dir   fspath.Abs
	files map[fspath.Rel]bool
}

// NewRunner returns a Runner that its owner must close.
func NewRunner(opts Options) *Runner {
	r := &Runner{opts: opts, jobs: map[string]*job{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// Close cancels every run, and returns once their processes and replicas are gone.
func (r *Runner) Close() {
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	r.workers.Wait()
}

// Verify starts a run, or joins the one for the same directory and patch if no file has changed since it began.
// A failed check is no error. If ctx ends and no other call waits for the run, that is cancelled before Verify returns.
// progress may be nil. It is called on this goroutine with the run so far, and a slow one skips steps.
func (r *Runner) Verify(ctx context.Context, req Request, progress func(*api.Run)) (*api.Run, error) {
	var waitOver <-chan time.Time
	if req.Wait != nil {
		waitOver = time.After(*req.Wait)
	}
	load := loadSettings
	if req.Unasked {
		load = peekSettings
	}
	p, err := newPlan(ctx, req, r.opts, load)
	if err != nil {
		return nil, err
	}
	if len(p.settings.profiles) == 0 {
		run := p.newRun()
		run.Status = api.Skipped
		run.Ended = run.Started
		run.Markers = p.knownMarkers
		return run, nil
	}
	j, err := r.join(ctx, p)
	if err != nil {
		return nil, err
	}
	for {
		run, changed := j.current()
		if progress != nil {
			progress(run)
		}
		select {
		case <-changed:
			continue
		case <-j.done:
		case <-waitOver:
			if run, _ := j.current(); run.Status == api.Running {
				r.leave(j, true)
				return run, nil
			}
		case <-ctx.Done():
			r.leave(j, false)
			return nil, ctx.Err()
		}
		<-j.done
		r.leave(j, false)
		if j.err != nil {
			return nil, j.err
		}
		run, _ = j.current()
		return run, nil
	}
}

// join returns the job that answers a plan, and adds the caller to it.
func (r *Runner) join(ctx context.Context, p *plan) (*job, error) {
	key := p.key()
	for {
		r.mu.Lock()
		maps.DeleteFunc(r.jobs, func(_ string, j *job) bool {
			run, _ := j.current()
			return run.Status != api.Running && time.Since(run.Ended) > resultTTL
		})
		var outputs map[fspath.Rel]bool
		if i := slices.IndexFunc(r.outputs, func(o dirOutputs) bool { return o.dir == p.dir }); i >= 0 {
			outputs = r.outputs[i].files
		}
		j := r.jobs[key]
		if j != nil {
			j.callers++
		}
		r.mu.Unlock()

		if j == nil {
			edits, err := newEditDetector(ctx, p, outputs)
			if err != nil {
				return nil, err
			}
			j, err = r.start(key, p, edits)
			if j != nil || err != nil {
				return j, err
			}
			continue
		}
		if j.plan.runsLike(p) && j.upToDate(ctx) {
			return j, nil
		}
		if ctx.Err() == nil {
			r.mu.Lock()
			r.forget(j)
			r.mu.Unlock()
		}
		r.leave(j, false)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// start returns no job if another call has just started one for the key.
func (r *Runner) start(key string, p *plan, edits *editDetector) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil, errClosed
	}
	if r.jobs[key] != nil {
		return nil, nil
	}
	ctx, cancel := context.WithCancel(r.ctx)
	j := &job{
		opts: r.opts, plan: p, edits: edits, key: key, callers: 1, cancel: cancel,
		run: p.newRun(), changed: make(chan struct{}), done: make(chan struct{}),
	}
	j.run.Fingerprint = edits.start.fingerprint()
	r.jobs[key] = j
	r.workers.Go(func() {
		defer close(j.done)
		defer cancel()
		after := j.work(ctx)
		if after != nil {
			r.rememberOutputs(p.dir, edits.outputsUntil(after))
		}
	})
	return j, nil
}

func (r *Runner) rememberOutputs(dir fspath.Abs, files map[fspath.Rel]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outputs = slices.DeleteFunc(r.outputs, func(o dirOutputs) bool { return o.dir == dir })
	r.outputs = append(r.outputs, dirOutputs{dir, files})
	r.outputs = slices.Delete(r.outputs, 0, max(0, len(r.outputs)-maxRememberedDirs))
}

// leave removes a caller. The last one ends the job, unless it means to come back and the job can still be found.
func (r *Runner) leave(j *job, returning bool) {
	r.mu.Lock()
	j.callers--
	abandoned := j.callers == 0 && (!returning || r.jobs[j.key] != j)
	if abandoned {
		r.forget(j)
	}
	r.mu.Unlock()
	if abandoned {
		j.cancel()
		<-j.done
	}
}

func (r *Runner) forget(j *job) {
	if r.jobs[j.key] == j {
		delete(r.jobs, j.key)
	}
}
