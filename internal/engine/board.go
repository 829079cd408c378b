package engine

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

func (e *engine) State() (api.State, <-chan struct{}) { return e.board.State() }

func (e *engine) TrackRun(run *api.Run, gone <-chan struct{}) { e.board.PublishRun(run, gone) }

func (e *engine) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	return e.board.Watch(ctx, folders, show)
}

func (e *engine) Publish(_ context.Context, p *api.Proposal) error {
	e.board.Publish(p)
	return nil
}

func (e *engine) Proposal(_ context.Context, id string) (*api.Proposal, error) {
	return e.board.Proposal(id), nil
}

func (e *engine) Dismiss(_ context.Context, id string) error {
	e.board.Dismiss(id)
	return nil
}

func (e *engine) Withdraw(_ context.Context, author string) error {
	e.board.Withdraw(author)
	return nil
}

func (e *engine) PublishRun(_ context.Context, run *api.Run) error {
	e.board.PublishRun(run, nil) // the run and the board end with this process
	return nil
}
