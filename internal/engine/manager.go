package engine

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/engine/board"
)

// Manager implements Service in this process.
type Manager struct {
	core  *Core
	rules admit.Rules
	pool  *pool
	board *board.Board
	log   zerolog.Logger
}

// NewEngine implements api.Core. It removes the mirrors of processes that have died.
func (c *Core) NewEngine(runtimeDir fspath.Abs, log zerolog.Logger) api.Engine {
	if err := rundir.Sweep(runtimeDir); err != nil {
		log.Debug().Err(err).Msg("old mirrors could not be removed") // a validation reports an unusable directory
	}
	return &Manager{
		core: c, rules: admit.Rules{RuntimeDir: runtimeDir, Files: c.Files()},
		pool: newPool(func() workspace { return c.newWorkspace(runtimeDir.OS(), log) }), board: board.New(), log: log,
	}
}

// Validate implements Service.
func (m *Manager) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	task := &Task{started: time.Now(), author: req.Author, Task: m.rules.Admit(req)}
	task.setting = m.core.setting(req.Target, task.Project)
	if task.Refused() {
		return task.finish(ctx), nil
	}
	check := api.Check{ID: uuid.NewString(), Root: task.Root, Author: req.Author}
	defer m.board.Finish(check.ID)
	advance := func(step api.Progress) {
		if progress != nil {
			progress(step)
		}
		if task.Proposes() {
			reached := check
			reached.Message, reached.Done, reached.Total = step.Message, step.Done, step.Total
			m.board.Advance(reached)
		}
	}
	ctx, cancel := context.WithDeadline(ctx, task.Deadline())
	defer cancel()

	var result *api.Result
	err := m.pool.use(ctx, string(task.Root), func(ctx context.Context, w workspace) (err error) {
		result, err = w.Run(ctx, task, advance)
		if err == nil && result.Effect != nil && task.Proposes() {
			m.board.Publish(task.proposal)
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return task.Fail(ctx, err), nil
	}
	return result, err
}

// Warm implements Service.
func (m *Manager) Warm(ctx context.Context, target api.Target) error {
	p, rootErr, configErr := m.rules.Open(target)
	if rootErr != nil || configErr != nil || !p.Files.LooksLikeProject(p.Root) {
		return nil //nolint:nilerr // the first validation will say why
	}
	task := &Task{Task: &admit.Task{Project: p}, setting: m.core.setting(target, p)}
	return m.pool.useIfRoom(ctx, string(task.Root), func(ctx context.Context, w workspace) error {
		if err := w.Warm(ctx, task); err != nil {
			m.log.Info().Err(err).Str("workspace", string(task.Root)).Msg("not warmed") // the first validation will say why
		}
		return context.Cause(ctx)
	})
}

// Backends lists the running pyrights, by workspace. The list is never nil.
func (m *Manager) Backends() []api.Backend { return m.pool.backends() }

// Close cancels all work, stops every pyright and removes the mirrors.
func (m *Manager) Close() {
	m.board.Close()
	m.pool.close()
}
