package engine

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/vfs"
)

func (e *engine) State() (api.State, <-chan struct{}) { return e.board.State() }

func (e *engine) TrackRun(run *api.Run, gone <-chan struct{}) { e.board.PublishRun(run, gone) }

func (e *engine) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	defer e.follower.watch(folders)()
	return e.board.Watch(ctx, folders, show)
}

func (e *engine) Saved(context.Context) error {
	e.follower.wake()
	return nil
}

func (e *engine) Publish(ctx context.Context, p *api.Proposal) error {
	if p.Basis.Inputs.Sources == "" { // an older build made it, and did not say how or on what disk
		p = new(*p)
		p.Basis.Target.Root = p.Root.OS()
		p.Basis.Once = true
		p.Basis.Inputs = e.newDiskView(new(vfs.Scanner)).inputs(ctx, p.Basis)
		p.NothingChecked = p.NothingChecked || p.Decision == api.ApplyPatch && p.FilesChecked == 0
	}
	e.board.Publish(p)
	return nil
}

func (e *engine) Proposal(_ context.Context, id string) (*api.Proposal, error) {
	return e.refit(id), nil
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
