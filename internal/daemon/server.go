package daemon

import (
	"cmp"
	"context"
	"encoding/json"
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
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/config"
)

const (
	defaultIdleLife = 15 * time.Minute
	// socketCheckInterval is how often the daemon sees whether it can still be reached.
	socketCheckInterval = 500 * time.Millisecond
	// farewellTime is how long whoever stopped the daemon has to read the answer.
	farewellTime = 5 * time.Second
)

// Why a daemon ends.
var (
	errStopped    = errors.New("it was told to stop")
	errIdle       = errors.New("it had no client and no proposal")
	errSocketLost = errors.New("its socket was deleted or replaced")
)

// ServerOptions configure a daemon.
type ServerOptions struct {
	Core api.Core
	// Environ names the runtime directory, and is the only source of tools.
	Environ []string
	Build   Build
	// IdleLife is how long the daemon stays with no client and no proposal. Zero means 15 minutes.
	IdleLife time.Duration
	Log      zerolog.Logger
}

type server struct {
	ServerOptions

	toolEnviron []string
	manager     api.Engine
	end         context.CancelCauseFunc
	// closed is closed once the manager is.
	closed chan struct{}
	// clients receives the number of connections whenever it changes.
	clients mailbox[int]
	workers sync.WaitGroup

	mu sync.Mutex // guards conns
	// conns is true for a connection that awaits the answer to stop.
	conns map[*jsonrpc.Conn]bool
}

// Run is the daemon. It returns when ctx ends or the daemon has no more reason to live, and at once if one runs already.
// The process must then exit: that, and nothing sooner, frees the lock on which Stop waits.
func Run(ctx context.Context, options ServerOptions) error {
	at, err := makePlace(string(config.RuntimeDir(options.Environ)))
	if err != nil || at.answers() {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	lock, err := at.lock(waiting, lifeLockName)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(lock)

	listener, err := at.listen()
	if err != nil {
		return fmt.Errorf("no socket can be made: %w", err)
	}
	socket, err := os.Lstat(at.path(socketName))
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	s := &server{
		ServerOptions: options, toolEnviron: toolEnviron(options.Core.Catalog(), options.Environ),
		manager: options.Core.NewEngine(fspath.Abs(at), options.Log),
		closed:  make(chan struct{}), clients: newMailbox[int](), conns: map[*jsonrpc.Conn]bool{},
	}
	s.serve(ctx, at, listener, socket)
	return nil
}

func (s *server) serve(ctx context.Context, at place, listener net.Listener, socket fs.FileInfo) {
	ctx, s.end = context.WithCancelCause(ctx)
	ownsSocket := func() bool {
		now, err := os.Lstat(at.path(socketName))
		return err == nil && os.SameFile(socket, now)
	}
	s.Log.Info().Int("pid", os.Getpid()).Str("version", s.Build.Version).Msg("started")

	var accepting sync.WaitGroup
	accepting.Go(func() { s.accept(ctx, listener) })
	s.workers.Go(func() { s.end(awaitIdle(ctx, s.manager, s.clients, cmp.Or(s.IdleLife, defaultIdleLife))) })
	for pause(ctx, socketCheckInterval) == nil {
		if !ownsSocket() {
			s.end(errSocketLost)
		}
	}

	// The name goes first, so that no watcher takes this for a crash.
	if ownsSocket() {
		_ = at.removeSocket() // a successor tries again
	}
	_ = listener.Close()
	accepting.Wait()
	s.manager.Close()
	close(s.closed)
	s.hangUp(false)
	defer time.AfterFunc(farewellTime, func() { s.hangUp(true) }).Stop()
	s.workers.Wait()
	s.Log.Info().AnErr("because", context.Cause(ctx)).Msg("stopped")
}

func (s *server) accept(ctx context.Context, listener net.Listener) {
	options := jsonrpc.Options{Handler: s.methods().handle, Lenient: true, WriteTimeout: writeTimeout, Log: s.Log}
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.Log.Error().Err(err).Msg("a client could not be accepted")
			_ = pause(ctx, socketCheckInterval) // descriptors may be free by then
			continue
		}
		s.changeConns(func() {
			conn := jsonrpc.NewConn(context.WithoutCancel(ctx), socket, options)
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
	s.clients.put(len(s.conns))
}

func (s *server) hangUp(onStoppers bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn, isStopper := range s.conns {
		if onStoppers || !isStopper {
			conn.Close()
		}
	}
}

// stop ends the daemon's work, and returns the proposals that it held.
func (s *server) stop(asker *jsonrpc.Conn) ([]json.RawMessage, error) {
	s.changeConns(func() { s.conns[asker] = true })
	s.end(errStopped)
	<-s.closed
	state, _ := s.manager.State()
	bodies := make([]json.RawMessage, len(state.Proposals))
	for i, p := range state.Proposals {
		var err error
		if bodies[i], err = json.Marshal(p); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

// awaitIdle returns errIdle once there has been no client and no proposal for a whole life, unless ctx ends first.
func awaitIdle(ctx context.Context, b interface {
	State() (api.State, <-chan struct{})
}, clients <-chan int, life time.Duration) error {
	for connected := 0; ; {
		var expired <-chan time.Time
		state, changed := b.State()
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
