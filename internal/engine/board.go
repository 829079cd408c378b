package engine

import (
	"context"

	"shadowlens/internal/engine/board"
	"shadowlens/internal/proposal"
	"shadowlens/internal/verify"
)

// Board returns the board on which the manager publishes.
func (m *Manager) Board() *board.Board { return m.board }

// Watch implements Service.
func (m *Manager) Watch(ctx context.Context, folders []string, show func(board.State)) error {
	return m.board.Watch(ctx, folders, show)
}

// Publish implements Service.
func (m *Manager) Publish(_ context.Context, p *proposal.Proposal) error {
	m.board.Publish(p)
	return nil
}

// Proposal implements Service.
func (m *Manager) Proposal(_ context.Context, id string) (*proposal.Proposal, error) {
	return m.board.Proposal(id), nil
}

// Dismiss implements Service.
func (m *Manager) Dismiss(_ context.Context, id string) error {
	m.board.Dismiss(id)
	return nil
}

// PublishRun implements Service.
func (m *Manager) PublishRun(_ context.Context, run *verify.Run) error {
	m.board.PublishRun(run, nil) // the run and the board end with this process
	return nil
}
