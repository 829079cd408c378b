package engine

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"shadowlens/internal/base/rundir"
	"shadowlens/internal/engine/board"
	"shadowlens/internal/report"
)

// Options configure a Manager.
type Options struct {
	RuntimeDir string
	Log        zerolog.Logger
}

// Manager implements Service in this process.
type Manager struct {
	validator *Validator
	pool      *pool
	board     *board.Board
	log       zerolog.Logger
}

// NewManager returns a Manager that must be closed. It removes the mirrors of processes that have died.
func NewManager(options Options) *Manager {
	if err := rundir.Sweep(options.RuntimeDir); err != nil {
		options.Log.Debug().Err(err).Msg("old mirrors could not be removed") // a validation reports an unusable directory
	}
	validator := New(options.RuntimeDir, options.Log)
	return &Manager{
		validator: validator, pool: newPool(func() workspace { return validator.NewWorkspace() }), board: board.New(), log: options.Log,
	}
}

// Validate implements Service.
func (m *Manager) Validate(ctx context.Context, req Request, progress func(Progress)) (*Result, error) {
	task := m.validator.Admit(req)
	if task.Refused() {
		return task.Result(ctx), nil
	}
	check := board.Check{ID: uuid.NewString(), Root: task.Root(), Author: req.Author}
	defer m.board.Finish(check.ID)
	advance := func(step Progress) {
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

	var result *Result
	err := m.pool.use(ctx, task.Root(), func(ctx context.Context, w workspace) (err error) {
		result, err = w.Run(ctx, task, advance)
		if err == nil && result.Proposal != nil {
			m.board.Publish(result.Proposal)
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return task.Fail(ctx, err), nil
	}
	return result, err
}

// Inspect implements Service.
func (m *Manager) Inspect(ctx context.Context, target Target) (*report.Inspection, error) {
	return m.validator.Inspect(ctx, target)
}

// Warm implements Service.
func (m *Manager) Warm(ctx context.Context, target Target) error {
	task := m.validator.AdmitWarming(target)
	if task == nil {
		return nil
	}
	return m.pool.useIfRoom(ctx, task.Root(), func(ctx context.Context, w workspace) error {
		if err := w.Warm(ctx, task); err != nil {
			m.log.Info().Err(err).Str("workspace", task.Root()).Msg("not warmed") // the first validation will say why
		}
		return context.Cause(ctx)
	})
}

// Backend is a running pyright.
type Backend struct {
	PID       int    `json:"pid"`
	Workspace string `json:"workspace"`
	RSSBytes  int64  `json:"rss_bytes"`
}

// Backends lists the running pyrights, by workspace. The list is never nil.
func (m *Manager) Backends() []Backend { return m.pool.backends() }

// Close cancels all work, stops every pyright and removes the mirrors.
func (m *Manager) Close() {
	m.board.Close()
	m.pool.close()
}
