// Package jsonrpc is a JSON-RPC connection with LSP framing, ordered notifications, cancellation and panic recovery.
package jsonrpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/sourcegraph/jsonrpc2"
)

// Error is a failure with a JSON-RPC code. Any other error of a handler is sent as CodeRequestFailed.
type Error = jsonrpc2.Error

// Error codes of JSON-RPC and LSP.
const (
	CodeParseError     = jsonrpc2.CodeParseError
	CodeInvalidRequest = jsonrpc2.CodeInvalidRequest
	CodeMethodNotFound = jsonrpc2.CodeMethodNotFound
	CodeInvalidParams  = jsonrpc2.CodeInvalidParams
	CodeInternalError  = jsonrpc2.CodeInternalError
	CodeCancelled      = -32800
	CodeRequestFailed  = -32803
)

// ErrClosed is the cause of a call that failed because the connection ended.
var ErrClosed = jsonrpc2.ErrClosed

const cancelMethod = "$/cancelRequest"

type cancelParams struct {
	ID jsonrpc2.ID `json:"id"`
}

// Message is an incoming request or notification. Params is nil when absent.
type Message struct {
	Method       string
	Params       json.RawMessage
	Notification bool
}

// Handler serves the peer. Notifications reach it one at a time and in order. Each request has a goroutine of
// its own, which starts once the notifications before it are handled. The result of a notification is dropped.
type Handler func(ctx context.Context, conn *Conn, msg Message) (result any, err error)

// Options configure a connection.
type Options struct {
	Handler Handler
	// Lenient answers a malformed message with an error and reads on. Otherwise such a message ends the connection.
	Lenient bool
	// WriteTimeout ends the connection when the peer does not take a message for this long. Zero means never.
	WriteTimeout time.Duration
	Log          zerolog.Logger
}

// Conn is one end of a connection. It is safe for concurrent use.
type Conn struct {
	wire     *jsonrpc2.Conn
	stream   *stream
	options  Options
	lastID   atomic.Uint64
	arrived  chan struct{}
	finished chan struct{}

	mu      sync.Mutex // guards queue and running
	queue   []*jsonrpc2.Request
	running map[jsonrpc2.ID]context.CancelFunc
}

// NewConn starts serving transport. The connection ends with the transport, with ctx, or on Close.
func NewConn(ctx context.Context, transport io.ReadWriteCloser, options Options) *Conn {
	c := &Conn{
		options:  options,
		arrived:  make(chan struct{}, 1),
		finished: make(chan struct{}),
		running:  map[jsonrpc2.ID]context.CancelFunc{},
		stream: &stream{
			in: bufio.NewReaderSize(transport, maxHeaderLine), transport: transport,
			lenient: options.Lenient, writeTimeout: options.WriteTimeout,
		},
	}
	c.wire = jsonrpc2.NewConn(ctx, c.stream, inbox{c}, jsonrpc2.SetLogger(&c.options.Log))
	go c.serve(ctx)
	return c
}

// Call sends a request and decodes its result. If ctx ends first, the peer is asked to stop.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	id := jsonrpc2.ID{Num: c.lastID.Add(1)}
	err := c.wire.Call(ctx, method, params, result, jsonrpc2.PickID(id))
	if err != nil && ctx.Err() != nil {
		_ = c.Notify(cancelMethod, cancelParams{id}) // the call has failed, whether or not this arrives
		return context.Cause(ctx)
	}
	return err
}

// Notify sends a notification.
func (c *Conn) Notify(method string, params any) error {
	return c.wire.Notify(context.Background(), method, params)
}

// Done is closed when the connection has ended and all its handlers have returned.
func (c *Conn) Done() <-chan struct{} { return c.finished }

// Close ends the connection and cancels its handlers. It does not wait for them, so a handler may call it.
func (c *Conn) Close() {
	_ = c.stream.Close() // first, to release a blocked write
	_ = c.wire.Close()
}

// inbox only queues: jsonrpc2 calls it on the read loop, which must stay free to deliver results.
type inbox struct{ *Conn }

func (in inbox) Handle(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) {
	in.mu.Lock()
	in.queue = append(in.queue, req)
	in.mu.Unlock()
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (c *Conn) serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var requests sync.WaitGroup
	defer func() {
		cancel()
		c.Close()
		requests.Wait()
		close(c.finished)
	}()
	for open := true; open; {
		select {
		case <-c.arrived:
		case <-c.wire.DisconnectNotify():
			open = false // what the peer sent before it left still counts
		case <-ctx.Done():
			return
		}
		c.mu.Lock()
		batch := c.queue
		c.queue = nil
		c.mu.Unlock()
		for _, req := range batch {
			c.dispatch(ctx, req, &requests)
		}
	}
}

func (c *Conn) dispatch(ctx context.Context, req *jsonrpc2.Request, requests *sync.WaitGroup) {
	msg := Message{Method: req.Method, Notification: req.Notif}
	if req.Params != nil {
		msg.Params = *req.Params
	}
	switch {
	case req.Notif && req.Method == cancelMethod:
		var params cancelParams
		if json.Unmarshal(msg.Params, &params) == nil {
			c.finish(params.ID)
		}
	case req.Notif:
		if _, err := c.handle(ctx, msg); err != nil {
			c.options.Log.Debug().Err(err).Str("method", msg.Method).Msg("notification failed")
		}
	default:
		ctx, cancel := context.WithCancel(ctx)
		c.mu.Lock()
		c.running[req.ID] = cancel
		c.mu.Unlock()
		requests.Go(func() {
			defer c.finish(req.ID)
			c.answer(ctx, req.ID, msg)
		})
	}
}

// finish cancels a running request and forgets it.
func (c *Conn) finish(id jsonrpc2.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel, ok := c.running[id]; ok {
		cancel()
		delete(c.running, id)
	}
}

func (c *Conn) answer(ctx context.Context, id jsonrpc2.ID, msg Message) {
	result, err := c.handle(ctx, msg)
	if err == nil {
		err = c.wire.Reply(ctx, id, result)
		if err == nil || errors.Is(err, ErrClosed) {
			return
		}
	}
	failure := &Error{Code: CodeRequestFailed, Message: err.Error()}
	if !errors.As(err, &failure) && ctx.Err() != nil {
		failure.Code = CodeCancelled
	}
	_ = c.wire.ReplyWithError(ctx, id, failure) // it fails only when the peer has gone
}

func (c *Conn) handle(ctx context.Context, msg Message) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.options.Log.Error().Str("method", msg.Method).Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = &Error{Code: CodeInternalError, Message: fmt.Sprintf("internal error in %s: %v", msg.Method, cause)}
		}
	}()
	return c.options.Handler(ctx, c, msg)
}
