package daemon

import (
	"context"
	"errors"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// A warming is a call of Warm, kept so that later daemons get it too. Client.mu guards it.
type warming struct {
	target api.Target
	// link is where it was last sent, or nil.
	link *link
	// losses counts the daemons in a row that ended soon after it was sent, in case it is what kills them.
	losses int
	sent   time.Time
}

// Warm implements session.Service. It warms the daemon whatever the caller's tools, since an editor asks for the agents' sake.
// It does nothing in this process, which no agent can reach. A Watch of the target's root repeats it in each later daemon.
func (c *Client) Warm(ctx context.Context, target api.Target) error {
	remember := func(l *link) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.warmings[target.Root] = &warming{target: target, link: l, sent: time.Now()}
	}
	_, err := route(ctx, c, nil,
		func(ctx context.Context, l *link) (none, error) {
			remember(l)
			return warmMethod.call(ctx, l, target)
		},
		func(context.Context, api.Engine) (none, error) {
			remember(nil)
			return none{}, nil
		})
	return err
}

// warmAgain warms those of the folders that were warmed in another daemon than l's.
func (c *Client) warmAgain(ctx context.Context, l *link, folders []fspath.Abs) {
	for _, folder := range folders {
		if ctx.Err() != nil {
			return
		}
		if target, due := c.claimWarming(l, string(folder)); due {
			if _, err := warmMethod.call(ctx, l, target); err != nil && ctx.Err() == nil && !errors.Is(err, errLost) {
				c.options.Log.Warn().Err(err).Str("folder", string(folder)).Msg("the folder was not warmed")
			}
		}
	}
}

func (c *Client) claimWarming(l *link, folder string) (target api.Target, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.warmings[folder]
	if w == nil || w.link == l {
		return target, false
	}
	if w.losses++; time.Since(w.sent) >= respite {
		w.losses = 0
	}
	w.link, w.sent = l, time.Now()
	return w.target, w.losses < maxAttempts
}
