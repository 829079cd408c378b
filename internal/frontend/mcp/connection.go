package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// answerGrace is how long calls may run on after the input has ended: a shell pipeline closes it right after its request.
	answerGrace = 4 * time.Second
	// abandonGrace is how long they then have to say that they did not finish.
	abandonGrace = time.Second
)

var errInputClosed = errors.New("the server's input closed before the call finished; keep it open until the reply arrives")

// connection is a transport of JSON lines. The SDK's own ends the session at the first
// malformed or oversized line, and drops the calls in flight when the input ends.
type connection struct {
	in  io.Reader
	out io.Writer
	// abandon tells the calls in flight to give up.
	abandon func()

	// ctx ends when the connection is closed. Its cause is what Read then returns.
	ctx   context.Context
	close context.CancelCauseFunc

	incoming chan jsonrpc.Message
	// writing holds a token while a line is being written.
	writing chan struct{}
	// answered wakes drain.
	answered chan struct{}

	mu sync.Mutex // guards calls
	// calls holds the calls in flight: true for one that the client has cancelled.
	calls map[jsonrpc.ID]bool
}

func newConnection(in io.Reader, out io.Writer, abandon func()) *connection {
	c := &connection{
		in: in, out: out, abandon: abandon,
		incoming: make(chan jsonrpc.Message),
		writing:  make(chan struct{}, 1),
		answered: make(chan struct{}, 1),
		calls:    map[jsonrpc.ID]bool{},
	}
	c.ctx, c.close = context.WithCancelCause(context.Background())
	return c
}

// Connect starts reading, and goes on until the input ends or the connection is closed.
func (c *connection) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		err := c.readMessages()
		if !c.drain(answerGrace) {
			c.abandon()
			c.drain(abandonGrace)
		}
		c.close(err)
	}()
	return c, nil
}

// drain reports whether every call was answered in time.
func (c *connection) drain(grace time.Duration) bool {
	ctx, cancel := context.WithTimeout(c.ctx, grace)
	defer cancel()
	for {
		c.mu.Lock()
		idle := len(c.calls) == 0
		c.mu.Unlock()
		if idle {
			return true
		}
		select {
		case <-c.answered:
		case <-ctx.Done():
			return false
		}
	}
}

func (c *connection) deliver(message jsonrpc.Message) {
	// A subscription is a call that lasts as long as the session, so there is no answer to wait for.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.mu.Lock()
		c.calls[request.ID] = false
		c.mu.Unlock()
	}
	select {
	case c.incoming <- message:
	case <-c.ctx.Done():
	}
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// DropResponse is how the SDK says that the client has cancelled a call, which then gets no response.
func (c *connection) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[id] = true
}

func (c *connection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.settle(response.ID)
		c.mu.Lock()
		cancelled := c.calls[response.ID]
		c.mu.Unlock()
		if cancelled {
			return nil
		}
	}
	text, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return fmt.Errorf("encode a message: %w", err)
	}
	return c.writeLine(ctx, text)
}

func (c *connection) settle(id jsonrpc.ID) {
	c.mu.Lock()
	delete(c.calls, id)
	c.mu.Unlock()
	select {
	case c.answered <- struct{}{}:
	default:
	}
}

// writeLine writes from another goroutine, so that a client that has stopped reading cannot keep the server alive.
func (c *connection) writeLine(ctx context.Context, text []byte) error {
	turn, written := c.writing, make(chan error, 1)
	for {
		select {
		case turn <- struct{}{}:
			turn = nil
			go func() {
				_, err := c.out.Write(append(text, '\n'))
				<-c.writing
				written <- err
			}()
		case err := <-written:
			return err
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *connection) Close() error {
	c.close(io.EOF)
	return nil
}

func (c *connection) SessionID() string { return "" }
