package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/jsonrpc"
)

// helloTimeout is how long a daemon may be silent before it counts as stuck.
const helloTimeout = 10 * time.Second

// errLost marks a call that failed with its daemon, and that another may answer.
var errLost = errors.New("the connection to the daemon was lost")

// A link is a connection to one daemon. It is safe for concurrent use.
type link struct {
	conn *jsonrpc.Conn
	hello

	mu         sync.Mutex // guards streams and lastStream
	streams    map[uint64]mailbox[json.RawMessage]
	lastStream uint64
}

// open connects to the running daemon, of whatever build. Without one the error is ErrNotRunning.
func open(ctx context.Context, at place, log zerolog.Logger) (*link, error) {
	socket, err := at.dial()
	if err != nil {
		return nil, err
	}
	l := &link{streams: map[uint64]mailbox[json.RawMessage]{}}
	l.conn = jsonrpc.NewConn(context.WithoutCancel(ctx), socket, jsonrpc.Options{Handler: l.receive, WriteTimeout: writeTimeout, Log: log})

	ctx, cancel := context.WithTimeoutCause(ctx, helloTimeout, fmt.Errorf("the daemon on %s does not answer", at.path(socketName)))
	defer cancel()
	if l.hello, err = helloMethod.call(ctx, l, none{}); err != nil {
		l.close()
		if errors.Is(err, errLost) {
			return nil, ErrNotRunning // it was on its way out
		}
		return nil, err
	}
	return l, nil
}

func (l *link) close() {
	l.conn.Close()
	<-l.conn.Done()
}

func (l *link) isOpen() bool {
	select {
	case <-l.conn.Done():
		return false
	default:
		return true
	}
}

func (l *link) receive(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	var event envelope[json.RawMessage]
	if msg.Method != eventMethod || json.Unmarshal(msg.Params, &event) != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "a front end takes only events"}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if events, awaited := l.streams[event.Stream]; awaited {
		events.put(event.Body)
	}
	return nil, nil
}

// call asks the daemon once.
func (m method[A, R]) call(ctx context.Context, l *link, args A) (R, error) {
	return m.send(ctx, l, envelope[A]{Body: args})
}

// follow is call for a method with events. take is called on the caller's goroutine, and a slow one skips events.
func follow[A, R, E any](ctx context.Context, l *link, m method[A, R], args A, take func(E)) (result R, err error) {
	events := newMailbox[json.RawMessage]()
	l.mu.Lock()
	l.lastStream++
	stream := l.lastStream
	l.streams[stream] = events
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.streams, stream)
	}()

	events.during(func() { result, err = m.send(ctx, l, envelope[A]{stream, args}) }, func(body json.RawMessage) {
		var event E
		if take != nil && json.Unmarshal(body, &event) == nil {
			take(event)
		}
	})
	return result, err
}

func (m method[A, R]) send(ctx context.Context, l *link, call envelope[A]) (result R, err error) {
	// Encoding and decoding are done here, so that their faults do not pass for those of the connection.
	params, err := json.Marshal(call)
	if err != nil {
		return result, fmt.Errorf("encode the arguments of %s: %w", m, err)
	}
	var reply json.RawMessage
	err = l.conn.Call(ctx, string(m), json.RawMessage(params), &reply)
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
	l.close()
	return result, fmt.Errorf("%w: %w", errLost, err)
}
