package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
)

// maxAttempts bounds the daemons that one call may see die, in case it is what kills them.
const maxAttempts = 3

// ClientOptions configure a Client.
type ClientOptions struct {
	Core api.Core
	// Environ names the runtime directory, and gives its tools to a daemon that this client starts.
	Environ []string
	// Executable is this program, which must call Detach for `daemon run --detach` and Run for `daemon run`.
	Executable string
	Build      Build
	// OnNotice is told, once for each spell, that the client works in its own process and why. It may be nil, and must not block.
	OnNotice func(string)
	Log      zerolog.Logger
}

// Client implements session.Service through the daemon, or in this process where the daemon cannot serve.
type Client struct {
	options ClientOptions
	life    context.Context
	end     context.CancelCauseFunc

	// turn holds a token while a connection is sought. It guards link, failed and replaced.
	turn     chan struct{}
	link     *link
	failed   time.Time
	replaced map[Build]time.Time

	mu    sync.Mutex // guards the rest
	local api.Engine
	alone bool
	// notes wait for the next report.
	notes []api.Note
	// bodies holds each proposal that has crossed the socket, for as long as anybody uses it.
	bodies map[string]weak.Pointer[api.Proposal]
	// warmings holds, by root, what the client was asked to warm.
	warmings map[string]*warming
}

var _ api.Service = (*Client)(nil)

// NewClient returns a Client that must be closed. It does nothing until it is first asked.
func NewClient(options ClientOptions) *Client {
	c := &Client{
		options: options, turn: make(chan struct{}, 1),
		replaced: map[Build]time.Time{}, bodies: map[string]weak.Pointer[api.Proposal]{}, warmings: map[string]*warming{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// Close cancels the client's calls and stops what it runs in this process. The daemon stays.
func (c *Client) Close() {
	c.end(api.ErrClosed)
	c.turn <- struct{}{}
	if c.link != nil {
		c.link.close()
	}
	<-c.turn
	c.mu.Lock()
	local := c.local
	c.mu.Unlock()
	if local != nil {
		local.Close()
	}
}

// Validate implements session.Service.
func (c *Client) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	var local *api.Proposal
	result, err := route(ctx, c, &req.Target,
		func(ctx context.Context, l *link) (*api.Result, error) {
			return follow(ctx, l, validateMethod, packRequest(req), progress)
		},
		func(ctx context.Context, m api.Engine) (*api.Result, error) {
			req.Notes = slices.Concat(req.Notes, c.takeNotes())
			result, err := m.Validate(ctx, req, progress)
			if err == nil && result.Effect != nil {
				local, _ = m.Proposal(ctx, result.Effect.ProposalID)
			}
			return result, err
		})
	if err == nil && local != nil { // it was checked in this process
		if err := c.Publish(ctx, local); err != nil {
			c.options.Log.Warn().Err(err).Msg("the proposal did not reach the editors")
		}
	}
	return result, err
}

// Inspect implements session.Service.
func (c *Client) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	return route(ctx, c, &target, inspectMethod.with(target), func(ctx context.Context, m api.Engine) (*api.Inspection, error) {
		return m.Inspect(ctx, target)
	})
}

// Publish implements session.Service.
func (c *Client) Publish(ctx context.Context, p *api.Proposal) error {
	return tell(ctx, c, publishMethod, p, api.Engine.Publish)
}

// Proposal implements session.Service.
func (c *Client) Proposal(ctx context.Context, id string) (*api.Proposal, error) {
	return route(ctx, c, nil,
		func(ctx context.Context, l *link) (*api.Proposal, error) { return l.proposal(ctx, id) },
		func(ctx context.Context, m api.Engine) (*api.Proposal, error) { return m.Proposal(ctx, id) })
}

// Dismiss implements session.Service.
func (c *Client) Dismiss(ctx context.Context, id string) error {
	return tell(ctx, c, dismissMethod, id, api.Engine.Dismiss)
}

// PublishRun implements session.Service.
func (c *Client) PublishRun(ctx context.Context, run *api.Run) error {
	return tell(ctx, c, runMethod, run, api.Engine.PublishRun)
}

// Objection says why checks of the target would run in this process although a daemon runs, or returns "".
func (c *Client) Objection(ctx context.Context, target api.Target) (string, error) {
	return route(ctx, c, nil,
		func(ctx context.Context, l *link) (string, error) { return c.objection(ctx, l, target) },
		func(context.Context, api.Engine) (string, error) { return "", nil })
}

func (m method[A, R]) with(args A) func(context.Context, *link) (R, error) {
	return func(ctx context.Context, l *link) (R, error) { return m.call(ctx, l, args) }
}

// tell routes a call that has no result and runs no tool of the caller's.
func tell[A any](ctx context.Context, c *Client, m method[A, none], args A, local func(api.Engine, context.Context, A) error) error {
	_, err := route(ctx, c, nil, m.with(args), func(ctx context.Context, manager api.Engine) (none, error) {
		return none{}, local(manager, ctx, args)
	})
	return err
}

// route makes a call in the daemon, again if that dies, or else in this process. target is nil unless the caller's tools matter.
func route[R any](ctx context.Context, c *Client, target *api.Target,
	remote func(context.Context, *link) (R, error), local func(context.Context, api.Engine) (R, error),
) (result R, err error) {
	ctx, release := c.bind(ctx)
	defer release()
	for range maxAttempts {
		var l *link
		if l, err = c.connect(ctx, false); err == nil && target != nil {
			var objection string
			if objection, err = c.objection(ctx, l, *target); objection != "" {
				c.options.Log.Info().Str("because", objection).Msg("working in this process")
				err = errAlone
			}
		}
		if err == nil {
			result, err = remote(ctx, l)
		} else if errors.Is(err, errAlone) {
			manager, err := c.manager()
			if err != nil {
				return result, err
			}
			return local(ctx, manager)
		}
		if !errors.Is(err, errLost) {
			return result, err
		}
	}
	return result, fmt.Errorf("%w, %d times; see %s, or use --no-daemon", err, maxAttempts, LogPath(string(config.RuntimeDir(c.options.Environ))))
}

// bind returns a context that also ends when the client closes.
func (c *Client) bind(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.life.Err() != nil {
		cancel(api.ErrClosed)
	}
	stop := context.AfterFunc(c.life, func() { cancel(api.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// manager returns this process's own manager, which it makes on first need.
func (c *Client) manager() (api.Engine, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.local == nil && c.life.Err() == nil {
		c.local = c.options.Core.NewEngine(config.RuntimeDir(c.options.Environ), c.options.Log)
	}
	return c.local, context.Cause(c.life)
}

func (c *Client) goAlone(cause error) {
	notice := fmt.Sprintf("working without the daemon, so editors and agents do not see each other's work: %v", cause)
	c.mu.Lock()
	isNews := !c.alone
	if isNews {
		c.alone, c.notes = true, []api.Note{{Code: "no_daemon", Text: notice}}
	}
	c.mu.Unlock()
	if isNews && c.options.OnNotice != nil {
		c.options.OnNotice(notice)
	}
}

func (c *Client) rejoined() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alone, c.notes = false, nil
}

func (c *Client) takeNotes() []api.Note {
	c.mu.Lock()
	defer c.mu.Unlock()
	notes := c.notes
	c.notes = nil
	return notes
}
