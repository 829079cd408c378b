package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
)

// Handlers holds the daemon's answer to each method, by name.
type Handlers map[string]jsonrpc.Handler

// Peer is the client of one call, as the handler sees it.
type Peer struct {
	Conn *jsonrpc.Conn
	// Events takes what the client should hear while the call is under way.
	Events Mailbox[any]
}

// Handle makes answer the method's handler.
func (m Method[A, R]) Handle(all Handlers, answer func(context.Context, Peer, A) (R, error)) {
	all[string(m)] = func(ctx context.Context, conn *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
		var call envelope[A]
		if err := json.Unmarshal(msg.Params, &call); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("bad arguments to %s: %v", m, err)}
		}
		peer := Peer{Conn: conn, Events: NewMailbox[any]()}

		// The answer is worked out on this goroutine, whose panics the connection recovers.
		answered := make(chan struct{})
		var sender sync.WaitGroup
		defer sender.Wait()
		defer close(answered)
		sender.Go(func() {
			peer.Events.drain(answered, func(event any) {
				_ = conn.Notify(eventMethod, envelope[any]{call.Stream, event}) // if the client has gone, ctx ends
			})
		})
		return answer(ctx, peer, call.Body)
	}
}

// Serve starts answering the client on a socket.
func (all Handlers) Serve(ctx context.Context, socket net.Conn, log zerolog.Logger) *jsonrpc.Conn {
	return jsonrpc.NewConn(ctx, socket, jsonrpc.Options{Handler: all.dispatch, Lenient: true, WriteTimeout: writeTimeout, Log: log})
}

func (all Handlers) dispatch(ctx context.Context, conn *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	answer, known := all[msg.Method]
	if !known || msg.Notification {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: fmt.Sprintf("the daemon has no method %q", msg.Method)}
	}
	result, err := answer(ctx, conn, msg)
	if errors.Is(err, api.ErrClosed) {
		return nil, &jsonrpc.Error{Code: codeGone, Message: "the daemon is stopping"}
	}
	return result, err
}

// A Mailbox holds the latest value that has not been taken.
type Mailbox[T any] chan T

// NewMailbox returns an empty Mailbox.
func NewMailbox[T any]() Mailbox[T] { return make(chan T, 1) }

// Put replaces the value. It never waits for the reader.
func (m Mailbox[T]) Put(value T) {
	for {
		select {
		case m <- value:
			return
		case <-m:
		}
	}
}

// drain hands each value that arrives to take, until done is closed.
func (m Mailbox[T]) drain(done <-chan struct{}, take func(T)) {
	for {
		select {
		case value := <-m:
			take(value)
		case <-done:
			return
		}
	}
}
