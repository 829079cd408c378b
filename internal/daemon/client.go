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

	"shadowlens/internal/config"
	"shadowlens/internal/engine"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
	"shadowlens/internal/verify"
)

// maxAttempts bounds the daemons that one call may see die, in case it is what kills them.
const maxAttempts = 3

// ClientOptions configure a Client.
type ClientOptions struct {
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
	tools   *engine.Validator
	life    context.Context
	end     context.CancelCauseFunc

	// turn holds a token while a connection is sought. It guards link, failed and replaced.
	turn     chan struct{}
	link     *link
	failed   time.Time
	replaced map[Build]time.Time

	mu    sync.Mutex // guards the rest
	local *engine.Manager
	alone bool
	// notes wait for the next report.
	notes []string
	// bodies holds each proposal that has crossed the socket, for as long as anybody uses it.
	bodies map[string]weak.Pointer[proposal.Proposal]
	// warmings holds, by root, what the client was asked to warm.
	warmings map[string]*warming
}

var _ engine.Service = (*Client)(nil)

// NewClient returns a Client that must be closed. It does nothing until it is first asked.
func NewClient(options ClientOptions) *Client {
	c := &Client{
		options: options, tools: engine.New(config.RuntimeDir(options.Environ), options.Log), turn: make(chan struct{}, 1),
		replaced: map[Build]time.Time{}, bodies: map[string]weak.Pointer[proposal.Proposal]{}, warmings: map[string]*warming{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// Close cancels the client's calls and stops what it runs in this process. The daemon stays.
func (c *Client) Close() {
	c.end(engine.ErrClosed)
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
func (c *Client) Validate(ctx context.Context, req engine.Request, progress func(engine.Progress)) (*engine.Result, error) {
	result, err := route(ctx, c, &req.Target,
		func(ctx context.Context, l *link) (*engine.Result, error) {
			return follow(ctx, l, validateMethod, packRequest(req), progress)
		},
		func(ctx context.Context, m *engine.Manager) (*engine.Result, error) {
			req.Notes = slices.Concat(req.Notes, c.takeNotes())
			return m.Validate(ctx, req, progress)
		})
	if err == nil && result.Proposal != nil { // it was checked in this process
		if err := c.Publish(ctx, result.Proposal); err != nil {
			c.options.Log.Warn().Err(err).Msg("the proposal did not reach the editors")
		}
	}
	return result, err
}

// Inspect implements session.Service.
func (c *Client) Inspect(ctx context.Context, target engine.Target) (*report.Inspection, error) {
	return route(ctx, c, &target, inspectMethod.with(target), func(ctx context.Context, m *engine.Manager) (*report.Inspection, error) {
		return m.Inspect(ctx, target)
	})
}

// Publish implements session.Service.
func (c *Client) Publish(ctx context.Context, p *proposal.Proposal) error {
	return tell(ctx, c, publishMethod, p, (*engine.Manager).Publish)
}

// Proposal implements session.Service.
func (c *Client) Proposal(ctx context.Context, id string) (*proposal.Proposal, error) {
	return route(ctx, c, nil,
		func(ctx context.Context, l *link) (*proposal.Proposal, error) { return l.proposal(ctx, id) },
		func(ctx context.Context, m *engine.Manager) (*proposal.Proposal, error) { return m.Proposal(ctx, id) })
}

// Dismiss implements session.Service.
func (c *Client) Dismiss(ctx context.Context, id string) error {
	return tell(ctx, c, dismissMethod, id, (*engine.Manager).Dismiss)
}

// PublishRun implements session.Service.
func (c *Client) PublishRun(ctx context.Context, run *verify.Run) error {
	return tell(ctx, c, runMethod, run, (*engine.Manager).PublishRun)
}

// Objection says why checks of the target would run in this process although a daemon runs, or returns "".
func (c *Client) Objection(ctx context.Context, target engine.Target) (string, error) {
	return route(ctx, c, nil,
		func(ctx context.Context, l *link) (string, error) { return c.objection(ctx, l, target) },
		func(context.Context, *engine.Manager) (string, error) { return "", nil })
}

func (m method[A, R]) with(args A) func(context.Context, *link) (R, error) {
	return func(ctx context.Context, l *link) (R, error) { return m.call(ctx, l, args) }
}

// tell routes a call that has no result and runs no tool of the caller's.
func tell[A any](ctx context.Context, c *Client, m method[A, none], args A, local func(*engine.Manager, context.Context, A) error) error {
	_, err := route(ctx, c, nil, m.with(args), func(ctx context.Context, manager *engine.Manager) (none, error) {
		return none{}, local(manager, ctx, args)
	})
	return err
}

// route makes a call in the daemon, again if that dies, or else in this process. target is nil unless the caller's tools matter.
func route[R any](ctx context.Context, c *Client, target *engine.Target,
	remote func(context.Context, *link) (R, error), local func(context.Context, *engine.Manager) (R, error),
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
	return result, fmt.Errorf("%w, %d times; see %s, or use --no-daemon", err, maxAttempts, LogPath(config.RuntimeDir(c.options.Environ)))
}

// bind returns a context that also ends when the client closes.
func (c *Client) bind(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.life.Err() != nil {
		cancel(engine.ErrClosed)
	}
	stop := context.AfterFunc(c.life, func() { cancel(engine.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// manager returns this process's own manager, which it makes on first need.
func (c *Client) manager() (*engine.Manager, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.local == nil && c.life.Err() == nil {
		c.local = engine.NewManager(engine.Options{RuntimeDir: config.RuntimeDir(c.options.Environ), Log: c.options.Log})
	}
	return c.local, context.Cause(c.life)
}

func (c *Client) goAlone(cause error) {
	notice := fmt.Sprintf("working without the daemon, so editors and agents do not see each other's work: %v", cause)
	c.mu.Lock()
	isNews := !c.alone
	if isNews {
		c.alone, c.notes = true, []string{"no_daemon: " + notice}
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

func (c *Client) takeNotes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	notes := c.notes
	c.notes = nil
	return notes
}
