package daemon

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"sync"
	"time"
	"weak"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// rejoinInterval is how often a watcher looks for the socket of a daemon that has gone.
const rejoinInterval = 100 * time.Millisecond

// Watch implements session.Service, across daemons. It starts the first and replaces one that crashes.
// After one that was stopped it shows an empty state, until somebody else starts the next.
func (c *Client) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	ctx, release := c.bind(ctx)
	defer release()
	var shown *api.State // which also keeps its proposals in c.bodies
	showNews := func(state api.State) {
		if shown == nil || !reflect.DeepEqual(*shown, state) {
			shown = &state
			show(state)
		}
	}
	for onlyAfterCrash := false; ; {
		l, err := c.connect(ctx, onlyAfterCrash)
		switch {
		case err == nil:
			onlyAfterCrash, err = true, c.watchDaemon(ctx, l, folders, showNews)
		case errors.Is(err, errAlone):
			err = c.watchAlone(ctx, folders, showNews)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, errLost) || errors.Is(err, ErrNotRunning) {
			showNews(api.State{})
		} else if err != nil {
			return err
		}
		if err := pause(ctx, rejoinInterval); err != nil {
			return err
		}
	}
}

func (c *Client) watchDaemon(ctx context.Context, l *link, folders []fspath.Abs, show func(api.State)) error {
	var warmer sync.WaitGroup
	defer warmer.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	warmer.Go(func() { c.warmAgain(ctx, l, folders) })

	_, err := follow(ctx, l, watchMethod, folders, func(packed wireState) {
		state := packed.Rest
		for _, id := range packed.Proposals {
			switch p, err := c.body(ctx, l, id); {
			case errors.Is(err, errLost) || ctx.Err() != nil:
				return
			case err != nil:
				c.options.Log.Warn().Err(err).Msg("a proposal cannot be shown")
			case p != nil: // or else it has ended already, and a newer state is on its way
				state.Proposals = append(state.Proposals, p)
			}
		}
		show(state)
	})
	return err
}

// watchAlone watches this process's own board, until it is time to look for a daemon again.
func (c *Client) watchAlone(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	manager, err := c.manager()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, respite)
	defer cancel()
	if err := manager.Watch(ctx, folders, show); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// body returns a proposal, which it fetches unless some watcher holds it already.
func (c *Client) body(ctx context.Context, l *link, id string) (*api.Proposal, error) {
	c.mu.Lock()
	p := c.bodies[id].Value()
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	p, err := l.proposal(ctx, id)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.bodies, func(_ string, body weak.Pointer[api.Proposal]) bool { return body.Value() == nil })
	c.bodies[id] = weak.Make(p)
	return p, nil
}
