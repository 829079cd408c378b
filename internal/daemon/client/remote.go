package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
)

// maxAttempts bounds the daemons that one call may see die, in case the call is what kills them.
const maxAttempts = 3

// remote is the api.Service that works in the daemon, which it starts or replaces as needed.
// It fails with an *outageError or a mismatchError where the call should be made in this process instead.
type remote struct {
	Options

	life context.Context
	end  context.CancelCauseFunc

	// connecting is a lock whose wait can be cancelled. It guards conn, retryAt, replaced, and changes of outage.
	connecting *semaphore.Weighted
	conn       *wire.Conn
	// outage is set from a failure to connect until the next success. No attempt is made before retryAt.
	outage  atomic.Pointer[outageError]
	retryAt time.Time
	// replaced says when this client last stopped a daemon of each build.
	replaced map[wire.Build]time.Time

	mu sync.Mutex // guards warmed
	// warmed holds, by root, the calls of Warm, so that Watch can repeat them in the next daemon.
	warmed map[fspath.Abs]warmCall
}

func newRemote(options Options) *remote {
	r := &remote{
		Options:    options,
		connecting: semaphore.NewWeighted(1),
		replaced:   map[wire.Build]time.Time{},
		warmed:     map[fspath.Abs]warmCall{},
	}
	r.life, r.end = context.WithCancelCause(context.Background())
	return r
}

func (r *remote) close() {
	r.end(api.ErrClosed)
	_ = r.connecting.Acquire(context.Background(), 1) // it fails only if the context ends
	defer r.connecting.Release(1)
	if r.conn != nil {
		r.conn.Close()
	}
}

func (r *remote) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	packed, err := wire.PackRequest(req)
	if err != nil {
		return nil, err
	}
	return retry(ctx, r, func(ctx context.Context, conn *wire.Conn) (*api.Result, error) {
		lacking, err := r.compareTools(ctx, conn, req.Target)
		if err != nil {
			return nil, err
		}
		result, err := wire.Follow(ctx, conn, wire.Validate, packed, progress)
		if err != nil {
			return nil, err
		}
		// Only the result shows whether the project needs an optional tool.
		failedForTool := result.Failure != nil && result.Failure.Code == api.MissingTool
		for _, tool := range lacking {
			if _, wanted := result.Tools[string(tool)]; wanted || failedForTool {
				if result.Effect != nil {
					// Another checker answered in its place, and editors must not keep that verdict.
					_, _ = wire.Dismiss.Call(ctx, conn, result.Effect.ProposalID) // a daemon that has gone holds no proposal
				}
				return nil, daemonLacks(tool)
			}
		}
		return result, nil
	})
}

func (r *remote) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	return retry(ctx, r, func(ctx context.Context, conn *wire.Conn) (*api.Inspection, error) {
		lacking, err := r.compareTools(ctx, conn, target)
		if err != nil {
			return nil, err
		}
		if len(lacking) > 0 {
			return nil, daemonLacks(lacking[0]) // an inspection needs no warm checker, so this costs little
		}
		return wire.Inspect.Call(ctx, conn, target)
	})
}

func (r *remote) Publish(ctx context.Context, p *api.Proposal) error {
	packed, err := wire.Pack(p)
	if err != nil {
		return err
	}
	return tell(ctx, r, wire.Publish, packed)
}

func (r *remote) Proposal(ctx context.Context, id string) (*api.Proposal, error) {
	return retry(ctx, r, func(ctx context.Context, conn *wire.Conn) (*api.Proposal, error) {
		return fetchProposal(ctx, conn, wire.Proposal, id)
	})
}

func (r *remote) Dismiss(ctx context.Context, id string) error { return tell(ctx, r, wire.Dismiss, id) }

func (r *remote) Saved(ctx context.Context) error {
	return tellIfRunning(ctx, r, wire.Saved, wire.None{})
}

func (r *remote) Withdraw(ctx context.Context, author string) error {
	return tellIfRunning(ctx, r, wire.Withdraw, author)
}

func (r *remote) PublishRun(ctx context.Context, run *api.Run) error {
	return tell(ctx, r, wire.PublishRun, run)
}

// fetchProposal returns nil for a proposal that has ended.
func fetchProposal(ctx context.Context, conn *wire.Conn, m wire.Method[string, wire.Packed[api.Proposal]], id string) (*api.Proposal, error) {
	packed, err := m.Call(ctx, conn, id)
	if err != nil {
		return nil, err
	}
	return packed.Unpack()
}

// tell calls a method that has no result.
func tell[A any](ctx context.Context, r *remote, m wire.Method[A, wire.None], args A) error {
	_, err := retry(ctx, r, func(ctx context.Context, conn *wire.Conn) (wire.None, error) { return m.Call(ctx, conn, args) })
	return err
}

// tellIfRunning is tell for a call about proposals. A daemon that has gone holds none, so it starts no other.
func tellIfRunning[A any](ctx context.Context, r *remote, m wire.Method[A, wire.None], args A) error {
	if _, err := Query(ctx, config.RuntimeDir(r.Environ)); errors.Is(err, wire.ErrNotRunning) {
		return nil
	}
	return tell(ctx, r, m, args)
}

// retry makes a call in the daemon, and again in the next daemon if that one ends first.
func retry[R any](ctx context.Context, r *remote, call func(context.Context, *wire.Conn) (R, error)) (result R, err error) {
	ctx, release := r.untilClosed(ctx)
	defer release()
	for range maxAttempts {
		var conn *wire.Conn
		if conn, err = r.connect(ctx, startAlways); err != nil {
			return result, err
		}
		if result, err = call(ctx, conn); !errors.Is(err, wire.ErrLost) {
			return result, err
		}
	}
	log := wire.LogPath(config.RuntimeDir(r.Environ))
	return result, fmt.Errorf("%w, %d times; see %s, or use --no-daemon", err, maxAttempts, log)
}

// untilClosed returns a context that also ends when the client closes.
func (r *remote) untilClosed(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if r.life.Err() != nil {
		cancel(api.ErrClosed)
	}
	stop := context.AfterFunc(r.life, func() { cancel(api.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
