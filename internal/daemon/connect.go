package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shadowlens/internal/config"
)

// respite is how long a client leaves it before it tries again what has failed, or replaces the same build again.
const respite = time.Minute

// errAlone says that there is no daemon to be had, and that the client works in its own process.
var errAlone = errors.New("the daemon is out of reach")

// connect returns a link to a daemon that suits this build. If none runs it starts one; but with onlyAfterCrash
// it returns ErrNotRunning when the last one ended in good order.
func (c *Client) connect(ctx context.Context, onlyAfterCrash bool) (*link, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case c.link != nil && c.link.isOpen():
		return c.link, nil
	case time.Since(c.failed) < respite:
		return nil, errAlone
	}

	l, err := c.reach(ctx, onlyAfterCrash)
	if err == nil && l.Build.Protocol != c.options.Build.Protocol {
		l.close()
		err = fmt.Errorf("the daemon (version %s) speaks protocol %d, and this program (version %s) speaks %d; "+
			"have the editor and the agent run one version, and restart them",
			l.Build.Version, l.Build.Protocol, c.options.Build.Version, c.options.Build.Protocol)
	}
	switch {
	case err == nil:
		c.link = l
		c.rejoined()
		return l, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case onlyAfterCrash && errors.Is(err, ErrNotRunning):
		return nil, err
	}
	c.failed = time.Now()
	c.goAlone(err)
	return nil, errAlone
}

func (c *Client) reach(ctx context.Context, onlyAfterCrash bool) (*link, error) {
	runtimeDir := config.RuntimeDir(c.options.Environ)
	if onlyAfterCrash && !place(runtimeDir).hasSocket() {
		return nil, ErrNotRunning
	}
	at, err := makePlace(string(runtimeDir))
	if err != nil {
		return nil, err
	}
	l, err := open(ctx, at, c.options.Log)
	if err == nil {
		if !c.outranks(l) {
			return l, nil
		}
		l.close()
	} else if !errors.Is(err, ErrNotRunning) {
		return nil, err
	}

	waiting, cancel := context.WithTimeout(ctx, startTimeout+stopTimeout)
	defer cancel()
	turn, err := at.lock(waiting, startLockName)
	if err != nil {
		return nil, err
	}
	defer turn.Close()

	// Whoever held the lock may have done the work.
	switch l, err = open(ctx, at, c.options.Log); {
	case err == nil && c.outranks(l):
		return c.takeOver(context.WithoutCancel(ctx), at, l) // half a takeover would lose the proposals
	case errors.Is(err, ErrNotRunning) && (!onlyAfterCrash || at.hasSocket()):
		return c.start(ctx, at)
	}
	return l, err
}

// outranks reports whether the daemon should make way for this build. One that has just done so and is back is left alone:
// the executable may have been downgraded on disk, or three builds may each be newer than the next.
func (c *Client) outranks(l *link) bool {
	return c.options.Build.compare(l.Build) > 0 && time.Since(c.replaced[l.Build]) >= respite
}

func (c *Client) start(ctx context.Context, at place) (*link, error) {
	if err := launch(ctx, c.options.Executable, c.options.Environ); err != nil {
		return nil, err
	}
	return open(ctx, at, c.options.Log)
}

func (c *Client) takeOver(ctx context.Context, at place, old *link) (*link, error) {
	c.options.Log.Info().Str("version", old.Build.Version).Msg("replacing an older daemon")
	c.replaced[old.Build] = time.Now()
	left, err := retire(ctx, at, old)
	if err != nil {
		return nil, err
	}
	l, err := c.start(ctx, at)
	if err != nil {
		return nil, err
	}
	if err := left.passTo(ctx, l); err != nil {
		c.options.Log.Warn().Err(err).Msg("some of what the older daemon held was lost")
	}
	return l, nil
}
