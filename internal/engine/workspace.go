package engine

import (
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/vfs"
)

// checker is all that the pipeline needs of a tool. It decides for itself whether a job concerns it.
type checker interface {
	Tool() finding.Source
	Check(ctx context.Context, job *check.Job) (check.Result, error)
}

// Workspace is the warm state of one project. Only Process is safe for concurrent use.
type Workspace struct {
	log      zerolog.Logger
	scanner  vfs.Scanner
	types    *pyright.Checker
	lint     *ruff.Checker
	checkers []checker
}

// newWorkspace returns a Workspace that has started nothing yet. It must be closed.
func (v *Core) newWorkspace(runtimeDir string, log zerolog.Logger) *Workspace {
	w := &Workspace{log: log, types: pyright.New(runtimeDir, v.environments, log), lint: ruff.New(runtimeDir, log)}
	w.checkers = []checker{w.types, w.lint, uv.Checker{RuntimeDir: runtimeDir}}
	return w
}

// Settle does ahead of time what the next task would otherwise wait for. It may be cancelled at any moment.
func (w *Workspace) Settle(ctx context.Context) {
	_ = w.recovering(func() error { // the panic is logged, and nobody waits for an answer
		w.types.Settle(ctx)
		return nil
	})
}

// Process returns the id and resident bytes of the workspace's pyright, or zeros if none runs.
func (w *Workspace) Process() (pid int, rss int64) { return w.types.Process() }

// Close stops the workspace's processes and removes its mirrors. A later task starts them again.
func (w *Workspace) Close() {
	w.types.Close()
	w.lint.Close()
}

// Run checks a task that was not refused. Its error is only that of a cancelled context.
func (w *Workspace) Run(ctx context.Context, task *Task, progress func(api.Progress)) (*api.Result, error) {
	watch := &stopwatch{log: w.log}
	defer watch.enter("")
	advance := func(message string, done, total int) {
		watch.enter(message)
		progress(api.Progress{Message: message, Done: done, Total: total})
	}
	var job *check.Job
	err := w.recovering(func() (err error) {
		advance("Reading the workspace", 0, 0)
		if job, err = w.newJob(ctx, task); err != nil {
			return err
		}
		job.Progress = advance
		watch.enter("Choosing the scope")
		return w.check(ctx, task, job)
	})
	watch.enter("Reporting")
	if errors.Is(err, errPanic) {
		w.Close() // its state can no longer be trusted
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return task.Fail(ctx, err), nil
	}
	result := task.finish(ctx)
	result.Effect.SourceLines = sourceLines(job.After, result.Effect.Introduced, task.setting.Config.RedactionLiterals())
	if task.Proposes() {
		task.proposal = task.propose(job.After, result)
	}
	return result, nil
}

// newJob takes the two snapshots.
func (w *Workspace) newJob(ctx context.Context, task *Task) (*check.Job, error) {
	disk, err := w.scanner.Scan(ctx, string(task.Root), task.setting.Config)
	if err != nil {
		return nil, err
	}
	job := &check.Job{
		Setting: task.setting, Before: disk, After: disk, AsIs: task.Patch == nil,
		Mode: task.Result.Mode, WantFixes: task.Result.SafetyMode == config.PreviewSafeFixes,
	}
	for _, rel := range task.Targets {
		job.Changed = append(job.Changed, filepath.Join(string(task.Root), string(rel)))
	}
	if task.Patch != nil {
		// The patch was fitted to files that may have changed since. Both sides are built on what it saw.
		original, patched := sides(string(task.Root), task.Patch.Changes)
		if task.Result.AlreadyApplied {
			original = append(unmade(string(task.Root), task.Patch.Changes), original...)
		}
		job.Before = disk.With(original)
		job.After = job.Before.With(patched)
		job.Revisions = revisions(task.Patch.Changes)
	}
	return job, nil
}

// check runs the checkers side by side, and gathers their answers in the task's outcome.
func (w *Workspace) check(ctx context.Context, task *Task, job *check.Job) error {
	results, failures := make([]check.Result, len(w.checkers)), make([]error, len(w.checkers))
	var running sync.WaitGroup
	for i, c := range w.checkers {
		running.Go(func() {
			defer logTime(w.log, "checker", string(c.Tool()), time.Now())
			failures[i] = w.recovering(func() (err error) {
				results[i], err = c.Check(ctx, job)
				return err
			})
		})
	}
	running.Wait()

	outcome := &task.Result
	for i, result := range results {
		outcome.Checks = append(outcome.Checks, api.CheckStatus{
			Tool: w.checkers[i].Tool(), Kind: []api.Kind{api.KindType, api.KindQuality, api.KindDependency}[i], Required: result.Required || failures[i] != nil,
			Completed: result.Required && failures[i] == nil, Reason: result.Reason,
		})
		outcome.Commands = append(outcome.Commands, result.Commands...)
		outcome.Notes = append(outcome.Notes, result.Notes...)
	}
	if unreadable := job.Before.Unreadable(); len(unreadable) > 0 {
		outcome.Notes = append(outcome.Notes, api.Notef("unreadable_files", "%d could not be read and went unchecked, first %s",
			len(unreadable), job.Before.Rel(unreadable[0])))
	}
	if err := gravest(failures); err != nil {
		return err
	}
	outcome.Effect = combine(results)
	if task.Proposes() {
		outcome.Effect.ProposalID = uuid.NewString()
	}
	if task.Patch != nil {
		outcome.Effect.Repairs, outcome.Effect.NormalizedPatch = task.Patch.Repairs, task.Patch.Normalized
		outcome.Effect.Suppressions = suppressions(task.Patch.Changes)
	}
	return nil
}

// gravest returns the failure that decides, or nil if there is none.
func gravest(failures []error) error {
	if i := slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, errPanic) }); i >= 0 {
		return failures[i]
	}
	for _, kind := range []api.Kind{
		api.KindRequest, api.KindSecurity, api.KindPatch, api.KindTimeout, api.KindHumanReview, api.KindTooling,
	} {
		if i := slices.IndexFunc(failures, func(err error) bool { return err != nil && admit.Classify(err).Kind() == kind }); i >= 0 {
			return failures[i]
		}
	}
	return errors.Join(failures...)
}

func combine(results []check.Result) *api.Effect {
	widths := []api.Scope{api.ScopeChangedFiles, api.ScopeReachable, api.ScopeWorkspace}
	effect := &api.Effect{Scope: api.ScopeChangedFiles}
	var checked []string
	for _, result := range results {
		effect.Introduced = append(effect.Introduced, result.Introduced...)
		effect.Fixed = append(effect.Fixed, result.Fixed...)
		effect.SafeFixes = append(effect.SafeFixes, result.SafeFixes...)
		checked = append(checked, result.Checked...)
		if slices.Index(widths, result.Scope) > slices.Index(widths, effect.Scope) {
			effect.Scope = result.Scope
		}
	}
	slices.SortStableFunc(effect.Introduced, finding.ByPosition)
	slices.SortStableFunc(effect.Fixed, finding.ByPosition)
	slices.Sort(checked)
	effect.FilesChecked = len(slices.Compact(checked))
	return effect
}

var errPanic = errors.New("a bug in shadowlens")

// recovering turns a panic into an error, so that it costs one request.
func (w *Workspace) recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Error().Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = errors.Join(errPanic, api.Failf(api.InternalError, "An internal error ended the check: %v. Please report it.", cause))
		}
	}()
	return work()
}
