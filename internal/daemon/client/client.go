// Package client gives a front end an api.Service that works in the daemon where it can, and otherwise in the front end's own process.
package client

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/toolchain"
)

// Options configure a Client.
type Options struct {
	Core api.Core
	// Environ names the runtime directory, and gives its tools to a daemon that this client starts.
	Environ []string
	// Executable is this program, which must call server.Detach for `daemon run --detach` and server.Run for `daemon run`.
	// A client without one neither starts nor replaces a daemon.
	Executable string
	Build      wire.Build
	// OnNotice is told, once for each outage, that the client works in its own process and why. It may be nil, and must not block.
	OnNotice func(string)
	Log      zerolog.Logger
}

// Client is the api.Service that chooses between two others: the daemon, and an engine in this process.
type Client struct {
	daemon *remote

	mu sync.Mutex // guards local
	// local is nil until it is needed.
	local api.Engine
}

var _ api.Service = (*Client)(nil)

// New returns a Client that must be closed. It does nothing until it is first asked.
func New(options Options) *Client { return &Client{daemon: newRemote(options)} }

// Close cancels the client's calls and stops what it runs in this process. The daemon stays.
func (c *Client) Close() {
	c.daemon.close()
	c.mu.Lock()
	local := c.local
	c.mu.Unlock()
	if local != nil {
		local.Close()
	}
}

// Validate implements api.Checks. A proposal that was checked in this process is still sent to the daemon, for the editors.
func (c *Client) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	result, err := c.daemon.Validate(ctx, req, progress)
	if down, ok := errors.AsType[*outageError](err); ok && !down.noted.Swap(true) {
		req.Notes = append(slices.Clone(req.Notes), api.Note{Code: "no_daemon", Text: down.Error()})
	}
	local, err := c.fallback(err)
	if local == nil {
		return result, err
	}
	result, err = local.Validate(ctx, req, progress)
	if err == nil {
		if err := c.share(ctx, local, req, result); err != nil {
			c.daemon.Log.Warn().Err(err).Msg("the proposal did not reach the editors")
		}
	}
	return result, err
}

// share tells the daemon, if there is one, what a check in this process has done to its author's proposal.
func (c *Client) share(ctx context.Context, local api.Engine, req api.Request, result *api.Result) error {
	if ending, supersedes := api.Superseding(req, result); supersedes {
		return c.ignoreOutage(tell(ctx, c.daemon, wire.Supersede, ending))
	}
	state, _ := local.State()
	if !result.Proposes() || state.Proposal(result.Effect.ProposalID) == nil {
		return nil
	}
	p := *state.Proposal(result.Effect.ProposalID)
	p.Basis.Once = true // the daemon's tools would answer otherwise
	return c.ignoreOutage(c.daemon.Publish(ctx, &p))
}

// Inspect implements api.Checks.
func (c *Client) Inspect(ctx context.Context, target api.Target) (inspection *api.Inspection, err error) {
	err = c.either(func(s api.Service) error {
		inspection, err = s.Inspect(ctx, target)
		return err
	})
	return inspection, err
}

// Warm implements api.Checks. An editor asks for it on behalf of agents, so it does nothing in this process, which no agent can reach.
func (c *Client) Warm(ctx context.Context, target api.Target) error {
	return c.ignoreOutage(c.daemon.Warm(ctx, target))
}

// Watch implements api.Board. During an outage it watches this process's own board, and looks for a daemon now and then.
func (c *Client) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	var shown *api.State
	showIfChanged := func(state api.State) {
		if shown == nil || !reflect.DeepEqual(*shown, state) {
			shown = &state
			show(state)
		}
	}
	for {
		local, err := c.fallback(c.daemon.Watch(ctx, folders, showIfChanged))
		if local == nil {
			return err
		}
		untilRetry, cancel := context.WithTimeout(ctx, retryBackoff)
		err = local.Watch(untilRetry, folders, showIfChanged)
		cancel()
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
}

// Saved implements api.Board.
func (c *Client) Saved(ctx context.Context) error {
	return c.either(func(s api.Service) error { return s.Saved(ctx) })
}

// Publish implements api.Board.
func (c *Client) Publish(ctx context.Context, p *api.Proposal) error {
	return c.either(func(s api.Service) error { return s.Publish(ctx, p) })
}

// Proposal implements api.Board.
func (c *Client) Proposal(ctx context.Context, id string) (p *api.Proposal, err error) {
	err = c.either(func(s api.Service) error {
		p, err = s.Proposal(ctx, id)
		return err
	})
	return p, err
}

// Dismiss implements api.Board.
func (c *Client) Dismiss(ctx context.Context, id string) error {
	return c.either(func(s api.Service) error { return s.Dismiss(ctx, id) })
}

// Withdraw implements api.Board.
func (c *Client) Withdraw(ctx context.Context, author string) error {
	return c.either(func(s api.Service) error { return s.Withdraw(ctx, author) })
}

// PublishRun implements api.Board.
func (c *Client) PublishRun(ctx context.Context, run *api.Run) error {
	return c.either(func(s api.Service) error { return s.PublishRun(ctx, run) })
}

// ToolMismatch says why every check of the target would run in this process although a daemon runs, or returns "".
func (c *Client) ToolMismatch(ctx context.Context, target api.Target) (string, error) {
	_, err := retry(ctx, c.daemon, func(ctx context.Context, conn *wire.Conn) ([]toolchain.Tool, error) {
		return c.daemon.compareTools(ctx, conn, target)
	})
	if mismatch, ok := errors.AsType[mismatchError](err); ok {
		return mismatch.Error(), nil
	}
	return "", c.ignoreOutage(err)
}

// Outage says why the last attempt to reach a daemon failed. It is nil if that succeeded, and makes no attempt itself.
func (c *Client) Outage() error {
	if down := c.daemon.outage.Load(); down != nil {
		return down
	}
	return nil
}

// either makes a call in the daemon or, if that cannot serve it, in this process.
func (c *Client) either(call func(api.Service) error) error {
	local, err := c.fallback(call(c.daemon))
	if local == nil {
		return err
	}
	return call(local)
}

// fallback takes the error of a call to the daemon. If that calls for this process's own engine, it returns the engine.
// Otherwise it returns nil, and the error for the caller.
func (c *Client) fallback(err error) (api.Engine, error) {
	if mismatch, ok := errors.AsType[mismatchError](err); ok {
		c.daemon.Log.Info().Str("because", mismatch.Error()).Msg("working in this process")
	} else if err == nil || c.ignoreOutage(err) != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.daemon.life.Err() != nil {
		return nil, api.ErrClosed
	}
	if c.local == nil {
		dir := rundir.Writable(config.RuntimeDir(c.daemon.Environ), config.SpareRuntimeDir(c.daemon.Environ))
		c.local = c.daemon.Core.NewEngine(dir, c.daemon.Log)
	}
	return c.local, nil
}

// ignoreOutage returns nil for an outage, which it announces if it is new. It returns any other error as it is.
func (c *Client) ignoreOutage(err error) error {
	down, ok := errors.AsType[*outageError](err)
	if !ok {
		return err
	}
	if !down.announced.Swap(true) && c.daemon.OnNotice != nil {
		c.daemon.OnNotice(down.Error())
	}
	return nil
}
