package engine

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// State implements api.Engine.
func (m *Manager) State() (api.State, <-chan struct{}) { return m.board.State() }

// TrackRun implements api.Engine.
func (m *Manager) TrackRun(run *api.Run, gone <-chan struct{}) { m.board.PublishRun(run, gone) }

// Watch implements Service.
func (m *Manager) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	return m.board.Watch(ctx, folders, show)
}

// Publish implements Service.
func (m *Manager) Publish(_ context.Context, p *api.Proposal) error {
	m.board.Publish(p)
	return nil
}

// Proposal implements Service.
func (m *Manager) Proposal(_ context.Context, id string) (*api.Proposal, error) {
	return m.board.Proposal(id), nil
}

// Dismiss implements Service.
func (m *Manager) Dismiss(_ context.Context, id string) error {
	m.board.Dismiss(id)
	return nil
}

// PublishRun implements Service.
func (m *Manager) PublishRun(_ context.Context, run *api.Run) error {
	m.board.PublishRun(run, nil) // the run and the board end with this process
	return nil
}
