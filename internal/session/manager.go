// Package session keeps workspaces warm, and decides who may use one and when.
package session

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"shadowlens/internal/report"
	"shadowlens/internal/rundir"
	"shadowlens/internal/validate"
)

// Options configure a Manager.
type Options struct {
	RuntimeDir string
	Log        zerolog.Logger
}

// Manager implements Service in this process.
type Manager struct {
	validator *validate.Validator
	pool      *pool
}

// NewManager returns a Manager that must be closed. It removes the mirrors of processes that have died.
func NewManager(options Options) *Manager {
	if err := rundir.Sweep(options.RuntimeDir); err != nil {
		options.Log.Debug().Err(err).Msg("old mirrors could not be removed") // a validation reports an unusable directory
	}
	validator := validate.New(options.RuntimeDir, options.Log)
	return &Manager{validator: validator, pool: newPool(func() workspace { return validator.NewWorkspace() })}
}

// Validate implements Service.
func (m *Manager) Validate(ctx context.Context, req validate.Request, progress func(validate.Progress)) (*validate.Result, error) {
	task := m.validator.Admit(req)
	if task.Refused() {
		return task.Result(ctx), nil
	}
	if progress == nil {
		progress = func(validate.Progress) {}
	}
	ctx, cancel := context.WithDeadline(ctx, task.Deadline())
	defer cancel()

	var result *validate.Result
	err := m.pool.use(ctx, task.Root(), func(ctx context.Context, w workspace) (err error) {
		result, err = w.Run(ctx, task, progress)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return task.Fail(ctx, err), nil
	}
	return result, err
}

// Inspect implements Service.
func (m *Manager) Inspect(ctx context.Context, target validate.Target) (*report.Inspection, error) {
	return m.validator.Inspect(ctx, target)
}

// Close cancels all work, stops every pyright and removes the mirrors.
func (m *Manager) Close() { m.pool.close() }
