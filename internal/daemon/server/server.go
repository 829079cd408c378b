// Package server is the daemon: it shares one engine between the front ends of a user, over a unix socket.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
)

const (
	defaultIdleLife = 15 * time.Minute
	// socketCheckInterval is how often the daemon sees whether it can still be reached.
	socketCheckInterval = 500 * time.Millisecond
	// shutdownGrace is how long whoever stopped the daemon has to read the answer.
	shutdownGrace = 5 * time.Second
)

// Why a daemon ends.
var (
	errStopped    = errors.New("it was told to stop")
	errIdle       = errors.New("it had no client and no proposal")
	errSocketLost = errors.New("its socket was deleted or replaced")
)

// Options configure a daemon.
type Options struct {
	Core api.Core
	// Environ names the runtime directory, and is the only source of tools.
	Environ []string
	Build   wire.Build
	// IdleLife is how long the daemon stays with no client and no proposal. Zero means 15 minutes.
	IdleLife time.Duration
	Log      zerolog.Logger
}

type server struct {
	Options

	toolEnviron []string
	engine      api.Engine
	end         context.CancelCauseFunc
	// closed is closed once the engine is, or has been given up on.
	closed chan struct{}
	// clients receives the number of connections whenever it changes.
	clients wire.Mailbox[int]
	workers sync.WaitGroup

	mu sync.Mutex // guards conns
	// conns is true for a connection that awaits the answer to stop.
	conns map[*jsonrpc.Conn]bool
}

// Run is the daemon. It returns when ctx ends or the daemon is stopped or idle, and at once if one runs already.
// The process must then exit, since only that frees the lock on which client.Stop waits.
func Run(ctx context.Context, options Options) error {
	dir, err := wire.OpenDir(config.RuntimeDir(options.Environ))
	if err != nil || dir.IsListening() {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, wire.StopTimeout)
	defer cancel()
	lock, err := dir.Lock(waiting, wire.LifeLock)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(lock)
	if owner, err := osutil.Own(dir.OwnerFile()); err == nil {
		defer runtime.KeepAlive(owner)
	} else {
		options.Log.Warn().Err(err).Msg("this daemon cannot be found and killed if it hangs")
	}

	listener, err := dir.Listen()
	if err != nil {
		return fmt.Errorf("no socket can be made: %w", err)
	}
	socket, err := os.Lstat(dir.Socket().OS())
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	s := &server{
		Options:     options,
		toolEnviron: wire.ToolEnviron(options.Core.Catalog(), options.Environ),
		engine:      options.Core.NewEngine(dir.Path, options.Log),
		closed:      make(chan struct{}),
		clients:     wire.NewMailbox[int](),
		conns:       map[*jsonrpc.Conn]bool{},
	}
	s.serve(ctx, dir, listener, socket)
	return nil
}

func (s *server) serve(ctx context.Context, dir wire.Dir, listener net.Listener, socket fs.FileInfo) {
	ctx, s.end = context.WithCancelCause(ctx)
	ownsSocket := func() bool {
		now, err := os.Lstat(dir.Socket().OS())
		return err == nil && os.SameFile(socket, now)
	}
	s.Log.Info().Int("pid", os.Getpid()).Str("version", s.Build.Version).Msg("started")

	var accepting sync.WaitGroup
	accepting.Go(func() { s.accept(ctx, listener) })
	s.workers.Go(func() { s.end(awaitIdle(ctx, s.engine.State, s.clients, cmp.Or(s.IdleLife, defaultIdleLife))) })
	for clock.Sleep(ctx, socketCheckInterval) == nil {
		if !ownsSocket() {
			s.end(errSocketLost)
		}
	}

	// The socket is removed first, so that no watcher takes this for a crash.
	if ownsSocket() {
		_ = dir.RemoveSocket() // the next daemon tries again
	}
	_ = listener.Close()
	accepting.Wait()
	if !endsWithin(wire.CloseTimeout, s.engine.Close) {
		s.Log.Error().Msg("some work does not end, and is left to the exit")
	}
	close(s.closed)
	s.hangUp(false)
	if !endsWithin(shutdownGrace, s.workers.Wait) {
		s.hangUp(true)
	}
	s.Log.Info().AnErr("because", context.Cause(ctx)).Msg("stopped")
}

// endsWithin leaves work that takes too long to the end of the process, which also ends every child.
func endsWithin(limit time.Duration, work func()) bool {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		work()
	}()
	select {
	case <-ended:
		return true
	case <-time.After(limit):
		return false
	}
}

func (s *server) accept(ctx context.Context, listener net.Listener) {
	handlers := s.handlers()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.Log.Error().Err(err).Msg("a client could not be accepted")
			_ = clock.Sleep(ctx, socketCheckInterval) // descriptors may be free by then
			continue
		}
		s.changeConns(func() {
			conn := handlers.Serve(context.WithoutCancel(ctx), socket, s.Log)
			s.conns[conn] = false
			s.workers.Go(func() {
				<-conn.Done()
				s.changeConns(func() { delete(s.conns, conn) })
			})
		})
	}
}

func (s *server) changeConns(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.clients.Put(len(s.conns))
}

// hangUp closes the connections. Those that await the answer to stop are closed only if all is set.
func (s *server) hangUp(all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn, awaitsStop := range s.conns {
		if all || !awaitsStop {
			conn.Close()
		}
	}
}

// stop ends the daemon's work, and returns the proposals that it held.
func (s *server) stop(_ context.Context, peer wire.Peer, _ none) ([]*api.Proposal, error) {
	s.changeConns(func() { s.conns[peer.Conn] = true })
	s.end(errStopped)
	<-s.closed
	state, _ := s.engine.State()
	return state.Proposals, nil
}

// awaitIdle returns errIdle once there has been no client and no proposal for a whole life, unless ctx ends first.
func awaitIdle(ctx context.Context, board func() (api.State, <-chan struct{}), clients <-chan int, life time.Duration) error {
	for connected := 0; ; {
		var expired <-chan time.Time
		state, changed := board()
		if connected == 0 && len(state.Proposals) == 0 {
			expired = time.After(life)
		}
		select {
		case connected = <-clients:
		case <-changed:
		case <-expired:
			return errIdle
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
