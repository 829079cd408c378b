package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
)

// retryBackoff is how long a client waits before it tries again what has failed, or replaces the same build again.
const retryBackoff = time.Minute

// An outageError says that no daemon can be had. One value stands for the whole outage, however many attempts fail.
type outageError struct {
	cause error
	// announced and noted say that the user has been told of it by a notice, and by a note in a result.
	announced, noted atomic.Bool
}

func (e *outageError) Error() string {
	return fmt.Sprintf("working without the daemon, so editors and agents do not see each other's work: %v", e.cause)
}

// A startPolicy says whether to start a daemon when none runs.
type startPolicy int

const (
	startAlways startPolicy = iota
	// startAfterCrash respects `daemon stop`. If the last daemon ended in good order, the error is wire.ErrNotRunning.
	startAfterCrash
)

// connect returns a connection to a daemon that speaks this build's protocol.
func (r *remote) connect(ctx context.Context, policy startPolicy) (*wire.Conn, error) {
	if r.connecting.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer r.connecting.Release(1)
	if r.conn != nil && r.conn.IsOpen() {
		return r.conn, nil
	}
	if time.Now().Before(r.retryAt) {
		return nil, r.outage.Load()
	}

	conn, err := r.findOrStart(ctx, policy)
	if err == nil && conn.Build.Protocol != r.Build.Protocol {
		conn.Close()
		err = fmt.Errorf("the daemon (version %s) speaks protocol %d, and this program (version %s) speaks %d; "+
			"have the editor and the agent run one version, and restart them",
			conn.Build.Version, conn.Build.Protocol, r.Build.Version, r.Build.Protocol)
	}
	switch {
	case err == nil:
		r.conn = conn
		r.outage.Store(nil)
		return conn, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case policy == startAfterCrash && errors.Is(err, wire.ErrNotRunning):
		return nil, err
	}
	r.retryAt = time.Now().Add(retryBackoff)
	r.outage.CompareAndSwap(nil, &outageError{cause: err})
	return nil, r.outage.Load()
}

func (r *remote) findOrStart(ctx context.Context, policy startPolicy) (*wire.Conn, error) {
	dir := wire.Dir{Path: config.RuntimeDir(r.Environ)}
	mayStart := func() bool { return policy == startAlways || dir.HasSocket() }
	if !mayStart() {
		return nil, wire.ErrNotRunning
	}
	dir, err := wire.OpenDir(dir.Path)
	if err != nil {
		return nil, err
	}
	conn, err := wire.Connect(ctx, dir, r.Log)
	switch {
	case err == nil && r.shouldReplace(conn.Build):
		conn.Close()
	case !errors.Is(err, wire.ErrNotRunning), r.Executable == "":
		return conn, err
	}

	waiting, cancel := context.WithTimeout(ctx, wire.StartTimeout+wire.StopTimeout)
	defer cancel()
	lock, err := dir.Lock(waiting, wire.StartLock)
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	// Whoever held the lock may have done the work.
	conn, err = wire.Connect(ctx, dir, r.Log)
	switch {
	case err == nil && r.shouldReplace(conn.Build):
		return r.replace(context.WithoutCancel(ctx), dir, conn) // to stop half way would lose the proposals
	case errors.Is(err, wire.ErrNotRunning) && mayStart():
		return r.start(ctx, dir)
	}
	return conn, err
}

// shouldReplace reports whether a daemon should make way for this build. One that has just done so and is back is left alone:
// the executable may have been downgraded on disk, or three builds may each be newer than the next.
func (r *remote) shouldReplace(daemon wire.Build) bool {
	return r.Executable != "" && r.Build.Compare(daemon) > 0 && time.Since(r.replaced[daemon]) >= retryBackoff
}

// start starts a daemon through a process that calls server.Detach and exits. So the daemon is nobody's child:
// no front end has to reap it, and an agent that kills its server's descendants does not reach it.
func (r *remote) start(ctx context.Context, dir wire.Dir) (*wire.Conn, error) {
	cmd := exec.CommandContext(ctx, r.Executable, "daemon", "run", "--detach")
	cmd.Env = r.Environ
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the daemon did not start: %s", cmp.Or(wire.LastError(output), err.Error()))
	}
	return wire.Connect(ctx, dir, r.Log)
}

// replace stops an older daemon, starts a new one, and gives it the proposals and results of the old one.
func (r *remote) replace(ctx context.Context, dir wire.Dir, old *wire.Conn) (*wire.Conn, error) {
	r.Log.Info().Str("version", old.Build.Version).Msg("replacing an older daemon")
	r.replaced[old.Build] = time.Now()
	left, err := stopDaemon(ctx, dir, old)
	if err != nil {
		return nil, err
	}
	conn, err := r.start(ctx, dir)
	if err != nil || conn.Build.Protocol != r.Build.Protocol {
		return conn, err
	}
	if err := publishAll(ctx, conn, left); err != nil {
		r.Log.Warn().Err(err).Msg("some of what the older daemon held was lost")
	}
	return conn, nil
}

// publishAll publishes all that it can. Proposals go first, since a board drops the run of a proposal that it does not have.
func publishAll(ctx context.Context, conn *wire.Conn, state api.State) (lost error) {
	ctx, cancel := context.WithTimeout(ctx, wire.AnswerTimeout)
	defer cancel()
	for _, p := range state.Proposals {
		packed, err := wire.Pack(p)
		if err == nil {
			_, err = wire.Publish.Call(ctx, conn, packed)
		}
		lost = errors.Join(lost, err)
	}
	for _, run := range state.Runs {
		_, err := wire.PublishRun.Call(ctx, conn, run)
		lost = errors.Join(lost, err)
	}
	return lost
}
