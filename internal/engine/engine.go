package engine

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/engine/board"
)

// engine implements api.Engine.
type engine struct {
	core     *core
	rules    admit.Rules
	pool     *pool[*workspace]
	board    *board.Board
	follower *follower
	log      zerolog.Logger
}

// NewEngine also removes the mirrors of processes that have died.
func (c *core) NewEngine(runtimeDir fspath.Abs, log zerolog.Logger) api.Engine {
	if err := rundir.Sweep(runtimeDir); err != nil {
		log.Debug().Err(err).Msg("old mirrors could not be removed") // a validation reports an unusable directory
	}
	shown := board.New()
	open := func(root fspath.Abs) *workspace { return newWorkspace(root, c, shown, runtimeDir, log) }
	e := &engine{core: c, rules: c.rules(runtimeDir), pool: newPool(open, runtime.GOMAXPROCS(0)), board: shown, log: log}
	e.follower = newFollower(e)
	return e
}

func (e *engine) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	result, err := e.validate(ctx, req, progress)
	for errors.Is(err, errInterrupted) {
		result, err = e.validate(ctx, req, progress)
	}
	if err != nil {
		return result, err
	}
	e.follower.wake() // an agent that is at work has often just written something
	if ending, supersedes := api.Superseding(req, result); supersedes {
		e.Supersede(ending)
	}
	return result, nil
}

func (e *engine) newTask(req api.Request) *task {
	t := &task{request: req, started: time.Now(), hasRoom: e.pool.hasRoom}
	t.Task = e.rules.Admit(req)
	t.env = e.core.env(req.Target, t.Project)
	return t
}

func (e *engine) validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	t := e.newTask(req)
	if t.Refused() {
		return t.finish(ctx), nil
	}

	running := api.Check{ID: uuid.NewString(), Root: t.Root, Author: req.Author}
	defer e.board.Finish(running.ID)
	advance := func(step api.Progress) {
		if progress != nil {
			progress(step)
		}
		if t.proposes() {
			reached := running
			reached.Message = step.Message
			reached.Done = step.Done
			reached.Total = step.Total
			e.board.Advance(reached)
		}
	}

	// The wait for the workspace counts against the deadline.
	ctx, cancel := context.WithDeadline(ctx, t.started.Add(t.Config.RequestTimeout()))
	defer cancel()
	ctx, hasWorkspace := t.limitWait(ctx)
	defer hasWorkspace()
	var result *api.Result
	e.pool.setBudget(int64(t.Config.MaxMemoryBytes))
	err := e.pool.use(ctx, t.Root, t.priority(), func(ctx context.Context, w *workspace) error {
		hasWorkspace()
		err := w.run(ctx, t, advance)
		if errors.Is(ctx.Err(), context.Canceled) {
			return context.Cause(ctx)
		}
		result = w.answerOrFail(ctx, t, err)
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errTimedOutInQueue) {
		admit.Fail(&t.Result, err)
		return t.finish(ctx), nil
	}
	return result, err
}

func (e *engine) Warm(ctx context.Context, target api.Target) error {
	p, ok := openProject(e.rules, target)
	if !ok {
		return nil
	}
	e.pool.setBudget(int64(p.Config.MaxMemoryBytes))
	return e.pool.useIfRoom(ctx, p.Root, func(ctx context.Context, w *workspace) error {
		if err := w.warm(ctx, e.core.env(target, p)); err != nil {
			e.log.Info().Err(err).Str("workspace", p.Root.OS()).Msg("not warmed") // the first validation will say why
		}
		return context.Cause(ctx)
	})
}

func (e *engine) Backends() []api.Backend {
	running := []api.Backend{}
	for _, s := range e.pool.members() {
		for checker, process := range s.workspace.processes {
			running = append(running, api.Backend{Checker: checker, PID: process.PID(), Workspace: s.root, RSSBytes: process.RSS()})
		}
	}
	return running
}

func (e *engine) Close() {
	e.follower.close()
	e.board.Close()
	e.pool.close()
}
