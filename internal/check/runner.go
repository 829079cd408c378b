package check

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// ErrPanic marks the failure of a session that panicked.
var ErrPanic = errors.New("a bug in shadowlens")

// Result is a checker's answer, with its two sides compared.
type Result struct {
	Answer
	finding.Difference
	SafeFixes []api.SafeFix
}

// Runner owns one checker's session and mirror in one workspace.
// It drops both when they can no longer be trusted: after a panic, and when the mirror is damaged.
// Only Process and SecondProcess are safe for concurrent use.
type Runner struct {
	checker Checker
	host    Host

	mu      sync.Mutex // guards writes to session, and reads by those two
	session Session
}

// NewRunner returns a Runner that has started nothing yet. It must be stopped.
func NewRunner(checker Checker, runtimeDir fspath.Abs, log zerolog.Logger) *Runner {
	host := Host{RuntimeDir: runtimeDir, Mirror: mirror.New(runtimeDir), Log: log}
	return &Runner{checker: checker, host: host, session: checker.Open(host)}
}

// Spec describes the runner's checker.
func (r *Runner) Spec() Spec { return r.checker.Spec() }

// Check compares the two sides of a job. It tries once more if the mirror proves to have been deleted, or the check disturbed.
func (r *Runner) Check(ctx context.Context, job *Job) (result Result, err error) {
	attempt := func() (err error) {
		result.Answer, err = r.session.Check(ctx, job)
		err = cmp.Or(r.host.Mirror.Verify(), err)
		if _, isPartial := errors.AsType[*PartialError](err); isPartial {
			result.Partial = true
		} else if err != nil {
			return err
		}
		result.compare(job)
		return err
	}
	err = r.guard(attempt)
	if (errors.Is(err, mirror.ErrDeleted) || errors.Is(err, ErrDisturbed)) && ctx.Err() == nil {
		err = r.guard(attempt)
	}
	if notRun, ok := errors.AsType[*NotRunError](err); ok {
		if r.Process() != nil {
			r.Stop() // it may have lost the right to run
		}
		gap := api.Gap{Checker: r.Spec().Name, Reason: notRun.Reason}
		return Result{Answer: Answer{Reason: notRun.Reason, Gaps: []api.Gap{gap}}}, nil
	}
	return result, err
}

func (r *Result) compare(job *Job) {
	revisions := job.Revisions
	if r.WholeFile {
		revisions = nil
	}
	r.Difference = finding.Difference{}
	for _, dir := range append([]fspath.Abs{""}, job.Beyond...) {
		d := finding.Compare(job.findingsOf(dir, r.Before), job.findingsOf(dir, r.After), revisions)
		r.Introduced = append(r.Introduced, d.Introduced...)
		r.Fixed = append(r.Fixed, d.Fixed...)
	}
	slices.SortStableFunc(r.Introduced, finding.ByPosition)
	slices.SortStableFunc(r.Fixed, finding.ByPosition)
	if r.Partial {
		r.Fixed = nil
	}
	if r.Fixes != nil && len(r.Introduced) > 0 {
		r.SafeFixes = r.Fixes(r.Introduced)
	}
}

// Warm starts the checker's process, if it keeps one and none runs.
func (r *Runner) Warm(ctx context.Context, env Env, disk *vfs.Snapshot) error {
	return r.guard(func() error {
		if resident, ok := r.session.(Resident); ok && resident.Process() == nil {
			return resident.Warm(ctx, env, disk)
		}
		return nil
	})
}

// Prepare is [Resident.Prepare], for a checker that keeps a process.
func (r *Runner) Prepare(ctx context.Context) {
	r.inBackground(func(resident Resident) { resident.Prepare(ctx) })
}

// Prefetch is [Resident.Prefetch], for a checker that keeps a process.
func (r *Runner) Prefetch(ctx context.Context, env Env, disk *vfs.Snapshot) {
	r.inBackground(func(resident Resident) { resident.Prefetch(ctx, env, disk) })
}

func (r *Runner) inBackground(work func(Resident)) {
	_ = r.guard(func() error { // a panic is logged, and nobody waits for an answer
		if resident, ok := r.session.(Resident); ok {
			work(resident)
		}
		return nil
	})
}

// Process returns the checker's running process, or nil.
func (r *Runner) Process() *proc.Child {
	r.mu.Lock()
	defer r.mu.Unlock()
	if resident, ok := r.session.(Resident); ok {
		return resident.Process()
	}
	return nil
}

// SecondProcess is [Paired.SecondProcess], or nil for a checker that never has one.
func (r *Runner) SecondProcess() *proc.Child {
	r.mu.Lock()
	defer r.mu.Unlock()
	if paired, ok := r.session.(Paired); ok {
		return paired.SecondProcess()
	}
	return nil
}

// Stop ends the checker's process and removes its mirror. What it has learnt stays, unless the mirror was damaged.
func (r *Runner) Stop() {
	if r.host.Mirror.Verify() != nil {
		r.reset()
	} else {
		r.release()
	}
}

func (r *Runner) release() {
	if resident, ok := r.session.(Resident); ok {
		resident.Stop()
	}
	if err := r.host.Mirror.Remove(); err != nil {
		r.host.Log.Warn().Err(err).Msg("a mirror could not be removed")
	}
}

// reset replaces the session with a new one.
func (r *Runner) reset() {
	r.release()
	fresh := r.checker.Open(r.host)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.session = fresh
}

// guard runs work on a session that can be trusted, and leaves none behind that cannot.
func (r *Runner) guard(work func() error) error {
	if !r.host.Mirror.Intact() {
		r.reset()
	}
	err := Recover(r.host.Log, work)
	if errors.Is(err, ErrPanic) {
		r.reset()
	}
	return err
}

// Recover runs work and turns a panic into an error that wraps ErrPanic, so that it costs one request.
func Recover(log zerolog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error().Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = errors.Join(ErrPanic, api.Failf(api.InternalError, "An internal error ended the check: %v. Please report it.", cause))
		}
	}()
	return work()
}
