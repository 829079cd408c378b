package server

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
)

type none = wire.None

// handlers lists what the daemon does. Every target passes through withDaemonEnv before anything reads it.
func (s *server) handlers() wire.Handlers {
	all := wire.Handlers{}
	wire.Hello.Handle(all, func(context.Context, wire.Peer, none) (wire.Greeting, error) {
		return wire.Greeting{Build: s.Build, ToolEnviron: s.toolEnviron}, nil
	})
	wire.Query.Handle(all, func(context.Context, wire.Peer, none) (wire.Status, error) {
		return wire.Status{PID: os.Getpid(), Version: s.Build.Version, Backends: s.engine.Backends()}, nil
	})
	wire.Stop.Handle(all, s.stop)
	wire.Results.Handle(all, func(context.Context, wire.Peer, none) ([]*api.Run, error) {
		state, _ := s.engine.State()
		return state.Results(), nil
	})
	wire.Measure.Handle(all, measureUsage)
	wire.Tools.Handle(all, s.describeTools)
	wire.Validate.Handle(all, func(ctx context.Context, peer wire.Peer, packed wire.Request) (*api.Result, error) {
		req, err := packed.Unpack()
		if err != nil {
			return nil, err
		}
		req.Target = s.withDaemonEnv(req.Target)
		return s.engine.Validate(ctx, req, func(step api.Progress) { peer.Events.Put(step) })
	})
	wire.Inspect.Handle(all, func(ctx context.Context, _ wire.Peer, target api.Target) (*api.Inspection, error) {
		return s.engine.Inspect(ctx, s.withDaemonEnv(target))
	})
	wire.Warm.Handle(all, func(ctx context.Context, _ wire.Peer, target api.Target) (none, error) {
		return none{}, s.engine.Warm(ctx, s.withDaemonEnv(target))
	})
	wire.Watch.Handle(all, func(ctx context.Context, peer wire.Peer, folders []fspath.Abs) (none, error) {
		return none{}, s.engine.Watch(ctx, folders, func(state api.State) { peer.Events.Put(wire.NewState(state)) })
	})
	wire.Publish.Handle(all, func(ctx context.Context, _ wire.Peer, packed wire.Packed[api.Proposal]) (none, error) {
		p, err := packed.Unpack()
		if p == nil || p.ID == "" {
			return none{}, cmp.Or(err, errors.New("a proposal needs an id"))
		}
		p.Basis.Target = s.takenOver(p.Basis.Target, p.Root)
		return none{}, s.engine.Publish(ctx, p)
	})
	wire.Proposal.Handle(all, func(ctx context.Context, _ wire.Peer, id string) (wire.Packed[api.Proposal], error) {
		p, err := s.engine.Proposal(ctx, id)
		if err != nil {
			return nil, err
		}
		return wire.Pack(p)
	})
	wire.Shown.Handle(all, func(_ context.Context, _ wire.Peer, id string) (wire.Packed[api.Proposal], error) {
		state, _ := s.engine.State()
		return wire.Pack(state.Proposal(id))
	})
	wire.Saved.Handle(all, func(ctx context.Context, _ wire.Peer, _ none) (none, error) {
		return none{}, s.engine.Saved(ctx)
	})
	wire.Supersede.Handle(all, func(_ context.Context, _ wire.Peer, ending api.Ending) (none, error) {
		s.engine.Supersede(ending)
		return none{}, nil
	})
	wire.Dismiss.Handle(all, func(ctx context.Context, _ wire.Peer, id string) (none, error) {
		return none{}, s.engine.Dismiss(ctx, id)
	})
	wire.Withdraw.Handle(all, func(ctx context.Context, _ wire.Peer, author string) (none, error) {
		return none{}, s.engine.Withdraw(ctx, author)
	})
	wire.PublishRun.Handle(all, func(_ context.Context, peer wire.Peer, run *api.Run) (none, error) {
		if run == nil || run.ID == "" || !filepath.IsAbs(run.Root.OS()) {
			return none{}, errors.New("a run needs an id and an absolute root")
		}
		s.engine.TrackRun(run, peer.Conn.Done())
		return none{}, nil
	})
	return all
}
