package client

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
)

// rejoinInterval is how often a watcher looks for the socket of a daemon that has gone.
const rejoinInterval = 100 * time.Millisecond

// A warmCall is a call of Warm, and the connection that it was last sent on, if any.
type warmCall struct {
	target api.Target
	conn   *wire.Conn
}

// Warm uses the daemon whatever the caller's tools are, since an editor asks for it on behalf of agents.
func (r *remote) Warm(ctx context.Context, target api.Target) error {
	var sentOn *wire.Conn
	_, err := retry(ctx, r, func(ctx context.Context, conn *wire.Conn) (wire.None, error) {
		sentOn = conn
		return wire.None{}, warmIn(ctx, conn, target)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warmed[fspath.FromOS(target.Root)] = warmCall{target, sentOn}
	return err
}

// warmIn does nothing if the daemon might start a program of the project's that the caller has not allowed.
func warmIn(ctx context.Context, conn *wire.Conn, target api.Target) error {
	if !agreesOnTrust(conn, target) {
		return nil
	}
	_, err := wire.Warm.Call(ctx, conn, target)
	return err
}

// Watch follows one daemon after another. It starts the first, and replaces one that crashes.
// After one that was stopped it shows an empty state, until somebody else starts the next.
func (r *remote) Watch(ctx context.Context, folders []fspath.Abs, show func(api.State)) error {
	ctx, release := r.untilClosed(ctx)
	defer release()
	// shortLives counts the daemons in a row that ended soon, in case warming the folders is what kills them.
	shortLives := 0
	for policy := startAlways; ; policy = startAfterCrash {
		conn, err := r.connect(ctx, policy)
		if err == nil {
			joined := time.Now()
			err = r.watchDaemon(ctx, conn, folders, shortLives < maxAttempts, show)
			shortLives++
			if time.Since(joined) >= retryBackoff {
				shortLives = 0
			}
		}
		if !errors.Is(err, wire.ErrLost) && !errors.Is(err, wire.ErrNotRunning) {
			return err
		}
		show(api.State{})
		if err := clock.Sleep(ctx, rejoinInterval); err != nil {
			return err
		}
	}
}

func (r *remote) watchDaemon(ctx context.Context, conn *wire.Conn, folders []fspath.Abs, warm bool, show func(api.State)) error {
	var warmer sync.WaitGroup
	defer warmer.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if warm {
		warmer.Go(func() { r.warmAgain(ctx, conn, folders) })
	}

	// known holds the proposals of the last state, so that each crosses the socket once.
	known := map[string]*api.Proposal{}
	_, err := wire.Follow(ctx, conn, wire.Watch, folders, func(event wire.State) {
		maps.DeleteFunc(known, func(id string, p *api.Proposal) bool {
			return !slices.Contains(event.Proposals, id) || p != nil && p.Version < event.Versions[id]
		})
		state := api.State{Checks: event.Checks, Runs: event.Runs, Ended: event.Ended}
		for _, id := range event.Proposals {
			if known[id] == nil {
				p, err := fetchProposal(ctx, conn, wire.Shown, id)
				switch {
				case errors.Is(err, wire.ErrLost) || ctx.Err() != nil:
					return
				case err != nil:
					r.Log.Warn().Err(err).Msg("a proposal cannot be shown")
				case p == nil:
					return // it has just ended, and the state that says why is on its way
				}
				known[id] = p
			}
			if known[id] != nil {
				state.Proposals = append(state.Proposals, known[id])
			}
		}
		show(state)
	})
	return err
}

// warmAgain warms those of the folders that were last warmed in another daemon.
func (r *remote) warmAgain(ctx context.Context, conn *wire.Conn, folders []fspath.Abs) {
	for _, folder := range folders {
		r.mu.Lock()
		last, wasWarmed := r.warmed[folder]
		if wasWarmed {
			r.warmed[folder] = warmCall{last.target, conn}
		}
		r.mu.Unlock()
		if !wasWarmed || last.conn == conn {
			continue
		}
		err := warmIn(ctx, conn, last.target)
		if errors.Is(err, wire.ErrLost) || ctx.Err() != nil {
			return
		} else if err != nil {
			r.Log.Warn().Err(err).Str("folder", folder.OS()).Msg("the folder was not warmed")
		}
	}
}
