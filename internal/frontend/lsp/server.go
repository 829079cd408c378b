// Package lsp shows turns, proposals and verifications in an editor, over the Language Server Protocol on a pair of streams.
//
// Handlers change the server's state, and a background publisher tells the editor what differs.
// Diagnostics, lenses and actions are all computed from a view, which is an immutable copy of that state.
package lsp

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/project"
	"shadowlens/internal/suite"
	"shadowlens/internal/verify"
)

// name identifies the server and its diagnostics.
const name = "shadowlens"

// answerTimeout bounds the wait for an answer that needs no decision by the user.
const answerTimeout = 5 * time.Second

// ErrNoShutdown says that the editor sent exit, or died, without a shutdown request. LSP gives that exit status 1.
var ErrNoShutdown = errors.New("the editor left without a shutdown request")

// Options configure Serve. Service, Setup, RuntimeDir, Language, In and Out are required.
type Options struct {
	Service api.Service
	Setup   Setup
	// Notices delivers what the user should know about the service, such as that it runs without the daemon.
	Notices <-chan string
	// Files says which files are source code.
	Files project.FileTypes
	// Follow pairs the findings of a turn that spans several projects.
	Follow judge.Follow
	// Caller goes with every request to the service.
	Caller  api.Caller
	Version string
	// RuntimeDir holds the preview files, and the logs and replicas of verifications.
	RuntimeDir fspath.Abs
	// Environ is the whole environment of the commands that a verification runs.
	Environ []string
	// Language finds and runs the tests of a verification.
	Language suite.Language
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
	conn          *jsonrpc.Conn
	routes        map[string]route
	disk          diskCache
	previews      previewFiles
	applying      atomic.Bool
	lastPreviewed lastPreviewed
	runner        *verify.Runner
	verifications verifications
	inspections   inspections

	// connCtx ends with the connection. workCtx ends earlier, at the shutdown request.
	connCtx, workCtx context.Context
	disconnect       context.CancelCauseFunc
	cancelWork       context.CancelFunc
	// tasks holds every background goroutine. Serve waits for them.
	tasks sync.WaitGroup

	stateChanged  signal // wakes publish
	checksChanged signal // wakes reportProgress
	lensesChanged signal // wakes refreshLenses
	treesChanged  signal // wakes watchTrees
	turnsChanged  signal // wakes watchTurns
	// boardReceived is closed, by markBoardReceived, once the service has sent a state or failed to.
	boardReceived     chan struct{}
	markBoardReceived func()
	// turnsSeen is closed after the first look at the turns.
	turnsSeen chan struct{}

	mu    sync.Mutex // guards the rest
	phase phase
	state state
	// watched lists the directories that the current watch of the board covers.
	watched      []fspath.Abs
	restartWatch context.CancelFunc
}

// Serve answers one editor until it sends exit, dies or closes its end, or until ctx is cancelled.
// A blocked read of In cannot be interrupted, so the goroutine that makes it lasts until it returns.
func Serve(ctx context.Context, opts Options) error {
	s := &server{
		Options:       opts,
		previews:      previewFiles{runtimeDir: opts.RuntimeDir},
		verifications: verifications{active: map[string]verification{}},
		inspections:   inspections{latest: map[fspath.Abs]inspected{}},
		stateChanged:  make(signal, 1),
		checksChanged: make(signal, 1),
		lensesChanged: make(signal, 1),
		treesChanged:  make(signal, 1),
		turnsChanged:  make(signal, 1),
		turnsSeen:     make(chan struct{}),
		boardReceived: make(chan struct{}),
		restartWatch:  func() {},
	}
	s.markBoardReceived = sync.OnceFunc(func() { close(s.boardReceived) })
	s.runner = verify.NewRunner(verify.Options{
		RuntimeDir: opts.RuntimeDir, Environ: opts.Environ, Language: opts.Language, Publish: opts.Service.PublishRun, Log: opts.Log,
	})
	s.routes = s.newRoutes()
	s.connCtx, s.disconnect = context.WithCancelCause(ctx)
	s.workCtx, s.cancelWork = context.WithCancel(s.connCtx)
	s.followParent(opts.ClientProcessID)

	s.mu.Lock() // every handler starts by taking it, and so finds conn set
	s.conn = jsonrpc.NewConn(s.connCtx, nopCloser{opts.In, opts.Out}, jsonrpc.Options{Handler: s.handle, Lenient: true, Log: opts.Log})
	s.mu.Unlock()

	<-s.conn.Done()
	s.disconnect(nil)
	s.tasks.Wait()
	s.runner.Close()
	if err := s.previews.close(); err != nil {
		s.Log.Warn().Err(err).Msg("the preview files were not removed")
	}
	if cause := context.Cause(s.connCtx); errors.Is(cause, ErrNoShutdown) {
		return cause
	}
	return nil
}

type nopCloser struct {
	io.Reader
	io.Writer
}

func (nopCloser) Close() error { return nil }

// notify sends a notification. It fails only when the editor has gone, which ends the server anyway.
func (s *server) notify(method string, params any) {
	if err := s.conn.Notify(method, params); err != nil {
		s.Log.Debug().Err(err).Str("method", method).Msg("notification not sent")
	}
}

// call sends the editor a request of the protocol package's types. The code of the editor's error is dropped,
// so that it cannot pass for the code of our own reply.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	err := s.conn.Call(ctx, method, jsonrpc.LSP(params), result)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

// tryCall sends a request that has no result, and reports whether the editor accepted it in time.
func (s *server) tryCall(ctx context.Context, method string, params any) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err := s.conn.Call(ctx, method, params, nil)
	if err != nil {
		s.Log.Debug().Err(err).Str("method", method).Msg("the editor did not agree")
	}
	return err == nil
}

// withRecover logs a panic in a piece of background work, so that the server keeps running.
func (s *server) withRecover(what string, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic while %s: %v", what, cause)
		}
	}()
	work()
}
