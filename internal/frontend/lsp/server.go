// Package lsp translates between the Language Server Protocol, on a pair of streams, and the session service.
//
// Handlers only change the server's state and wake the painter. Whatever is shown is computed from a view, an immutable
// copy of that state, by the sources.
package lsp

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/project"
	"shadowlens/internal/verify"
)

// name is what the server and its diagnostics go by.
const name = "shadowlens"

// ErrNoShutdown says that the editor sent exit, or died, without a shutdown request. LSP gives that exit status 1.
var ErrNoShutdown = errors.New("the editor left without a shutdown request")

// Options configure Serve. Service, RuntimeDir, In and Out are required.
type Options struct {
	Service api.Service
	// Notices delivers what the user should know about the service, such as that it runs without the daemon.
	Notices <-chan string
	// Files says which files are source code.
	Files project.FileTypes
	// Caller goes with every request to the service.
	Caller  api.Caller
	Version string
	// RuntimeDir holds the preview files, and the logs and replicas of verifications.
	RuntimeDir fspath.Abs
	// Environ is the whole environment of the commands that a person has the server verify with.
	Environ []string
	// ClientProcessID is a process whose death ends the server, like the one that initialize names. 0 is none.
	ClientProcessID int
	// Serve closes neither In nor Out.
	In  io.Reader
	Out io.Writer
	// Log must not write to Out.
	Log zerolog.Logger
}

type server struct {
	Options
	conn     *jsonrpc.Conn
	routes   map[string]route
	sources  []source
	disk     *disk
	previews *previews
	applying atomic.Bool
	inMind   attention
	runner   *verify.Runner
	jobs     jobs

	// life ends with the connection, and work already at shutdown. Serve waits for the tasks.
	life, work context.Context
	end        context.CancelCauseFunc
	endWork    context.CancelFunc
	tasks      sync.WaitGroup

	// These wake the painter, the progress reporter, the lens refresher and the watcher of verified trees.
	repaint, recheck, refresh, rescan signal
	// informed is closed, by markInformed, once the service has sent a state or failed to.
	informed     chan struct{}
	markInformed func()

	mu    sync.Mutex // guards the rest
	phase phase
	state state
	// watched is what the present watch of the service covers, and rewatch ends that watch.
	watched []string
	rewatch context.CancelFunc
}

// Serve answers one editor until it sends exit, dies or closes its end, or until ctx is cancelled.
// A blocked read of In cannot be interrupted, so the goroutine that makes it lasts until it returns.
func Serve(ctx context.Context, opts Options) error {
	s := &server{
		Options: opts, disk: &disk{}, previews: &previews{runtimeDir: opts.RuntimeDir.OS()},
		repaint: newSignal(), recheck: newSignal(), refresh: newSignal(), rescan: newSignal(), rewatch: func() {},
	}
	s.informed = make(chan struct{})
	s.markInformed = sync.OnceFunc(func() { close(s.informed) })
	s.sources = []source{proposalSource{}, s.previews, runSource{s.previews}}
	s.runner = verify.NewRunner(verify.Options{RuntimeDir: fspath.Abs(opts.RuntimeDir), Environ: opts.Environ, Publish: opts.Service.PublishRun, Log: opts.Log})
	s.routes = s.newRoutes()
	s.life, s.end = context.WithCancelCause(ctx)
	s.work, s.endWork = context.WithCancel(s.life)
	s.followParent(opts.ClientProcessID)

	s.mu.Lock() // every handler starts by taking it, and so finds conn set
	s.conn = jsonrpc.NewConn(s.life, unclosed{opts.In, opts.Out}, jsonrpc.Options{Handler: s.handle, Lenient: true, Log: opts.Log})
	s.mu.Unlock()

	<-s.conn.Done()
	s.end(nil)
	s.tasks.Wait()
	s.runner.Close()
	if err := s.previews.close(); err != nil {
		s.Log.Warn().Err(err).Msg("the preview files were not removed")
	}
	if cause := context.Cause(s.life); errors.Is(cause, ErrNoShutdown) {
		return cause
	}
	return nil
}

type unclosed struct {
	io.Reader
	io.Writer
}

func (unclosed) Close() error { return nil }

// notify sends a notification. It fails only when the editor has gone, which ends the server anyway.
func (s *server) notify(method string, params any) {
	if err := s.conn.Notify(method, params); err != nil {
		s.Log.Debug().Err(err).Str("method", method).Msg("notification not sent")
	}
}

// signal wakes one goroutine. Wakes that it has not seen yet count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) wake() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns true after a wake, and false once ctx has ended.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
