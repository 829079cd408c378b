package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/jsonrpc"
)

const (
	// eventMethod is the only notification. It brings news of a call that is under way, and outdates the event before it.
	eventMethod = "event"
	// codeGone fails a call that the daemon's end cut short, and that the next daemon can answer.
	codeGone = -32001
	// writeTimeout is how long a peer may leave a message unread before it is dropped.
	writeTimeout = 30 * time.Second
	// AnswerTimeout is how long a daemon may take over a call that runs no tool, before it counts as stuck.
	AnswerTimeout = 10 * time.Second
)

// ErrLost marks a call that failed because its daemon ended. Another daemon may answer it.
var ErrLost = errors.New("the connection to the daemon was lost")

// An envelope wraps a call's arguments, or one of its events. Stream, which the caller picks, says which belong together.
type envelope[T any] struct {
	Stream uint64 `json:"stream"`
	Body   T      `json:"body"`
}

// Conn is a client's connection to one daemon. It is safe for concurrent use.
type Conn struct {
	Greeting

	rpc        *jsonrpc.Conn
	lastStream atomic.Uint64
	// streams holds a Mailbox[json.RawMessage] for each call that awaits events, by the number of its stream.
	streams sync.Map
}

// Connect connects to the running daemon, of whatever build. Without one the error is ErrNotRunning.
func Connect(ctx context.Context, dir Dir, log zerolog.Logger) (*Conn, error) {
	socket, err := dir.Dial()
	if err != nil {
		return nil, err
	}
	c := &Conn{}
	options := jsonrpc.Options{Handler: c.receive, WriteTimeout: writeTimeout, Log: log}
	c.rpc = jsonrpc.NewConn(context.WithoutCancel(ctx), socket, options)

	ctx, cancel := context.WithTimeoutCause(ctx, AnswerTimeout, fmt.Errorf("the daemon on %s does not answer", dir.Socket()))
	defer cancel()
	if c.Greeting, err = Hello.Call(ctx, c, None{}); err != nil {
		c.Close()
		if errors.Is(err, ErrLost) {
			return nil, ErrNotRunning // it was about to end
		}
		return nil, err
	}
	return c, nil
}

// Close ends the connection and its calls.
func (c *Conn) Close() {
	c.rpc.Close()
	<-c.rpc.Done()
}

// IsOpen reports whether the connection has not ended yet.
func (c *Conn) IsOpen() bool {
	select {
	case <-c.rpc.Done():
		return false
	default:
		return true
	}
}

func (c *Conn) receive(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	var event envelope[json.RawMessage]
	if msg.Method != eventMethod || json.Unmarshal(msg.Params, &event) != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "a front end takes only events"}
	}
	stream, _ := c.streams.Load(event.Stream)
	if events, awaited := stream.(Mailbox[json.RawMessage]); awaited {
		events.Put(event.Body)
	}
	return nil, nil
}

// Call asks the daemon once.
func (m Method[A, R]) Call(ctx context.Context, c *Conn, args A) (R, error) {
	return m.send(ctx, c, envelope[A]{Body: args})
}

// Follow is Call for a method with events. onEvent may be nil. It runs on the caller's goroutine, and a slow one skips events.
func Follow[A, R, E any](ctx context.Context, c *Conn, m Method[A, R], args A, onEvent func(E)) (result R, err error) {
	events := NewMailbox[json.RawMessage]()
	stream := c.lastStream.Add(1)
	c.streams.Store(stream, events)
	defer c.streams.Delete(stream)

	answered := make(chan struct{})
	go func() {
		defer close(answered)
		result, err = m.send(ctx, c, envelope[A]{stream, args})
	}()
	events.drain(answered, func(body json.RawMessage) {
		var event E
		if onEvent != nil && json.Unmarshal(body, &event) == nil {
			onEvent(event)
		}
	})
	return result, err
}

func (m Method[A, R]) send(ctx context.Context, c *Conn, call envelope[A]) (result R, err error) {
	// Encoding and decoding are done here, so that their faults are not taken for a lost connection.
	params, err := json.Marshal(call)
	if err != nil {
		return result, fmt.Errorf("encode the arguments of %s: %w", m, err)
	}
	var reply json.RawMessage
	err = c.rpc.Call(ctx, string(m), json.RawMessage(params), &reply)
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		err = json.Unmarshal(reply, &result)
		return result, err
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case answered && refusal.Code != codeGone && refusal.Code != jsonrpc.CodeCancelled:
		return result, fmt.Errorf("the daemon failed: %s", refusal.Message)
	}
	c.Close()
	return result, fmt.Errorf("%w: %w", ErrLost, err)
}
