package mcp

import (
	"bytes"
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

	mu sync.Mutex // guards calls, unanswered and every batch
	// calls holds the calls that the SDK has not answered yet.
	calls map[jsonrpc.ID]*pendingCall
	// unanswered counts the calls whose answer has yet to be written, apart from subscriptions.
	unanswered int
}

type pendingCall struct {
	// batch is nil for a call that came on a line of its own.
	batch *batch
	// cancelled says that the client wants no response.
	cancelled bool
	// isSubscription marks a call that lasts as long as the session, so that nothing may wait for its answer.
	isSubscription bool
}

// A batch gathers the responses to an array of messages, which are sent together as one array.
type batch struct {
	responses [][]byte
	// pending counts the messages that are not dealt with yet.
	pending int
}

func newConnection(in io.Reader, out io.Writer, abandon func()) *connection {
	c := &connection{
		in: in, out: out, abandon: abandon,
		incoming: make(chan jsonrpc.Message),
		writing:  make(chan struct{}, 1),
		answered: make(chan struct{}, 1),
		calls:    map[jsonrpc.ID]*pendingCall{},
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
		idle := c.unanswered == 0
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

// deliver hands a message to the SDK. b is the batch that it came in, or nil.
func (c *connection) deliver(message jsonrpc.Message, b *batch) {
	request, ok := message.(*jsonrpc.Request)
	switch {
	case !ok || !request.IsCall():
		_ = c.respond(c.ctx, nil, b)
	case request.Method == "subscriptions/listen":
		c.track(request.ID, &pendingCall{isSubscription: true})
		_ = c.respond(c.ctx, nil, b)
	case !c.track(request.ID, &pendingCall{batch: b}):
		// The SDK would drop it in silence, and its batch would wait for ever.
		c.reject(nil, b, jsonrpc.CodeInvalidRequest, "the id belongs to a call that is still under way")
		return
	}
	select {
	case c.incoming <- message:
	case <-c.ctx.Done():
	}
}

// track records a call, and reports whether its id was free.
func (c *connection) track(id jsonrpc.ID, call *pendingCall) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls[id] != nil {
		return false
	}
	c.calls[id] = call
	if !call.isSubscription {
		c.unanswered++
	}
	return true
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
	if call := c.calls[id]; call != nil {
		call.cancelled = true
	}
}

func (c *connection) Write(ctx context.Context, message jsonrpc.Message) error {
	text, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return fmt.Errorf("encode a message: %w", err)
	}
	var call *pendingCall
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		call = c.calls[response.ID]
		delete(c.calls, response.ID)
		c.mu.Unlock()
	}
	if call == nil {
		return c.writeLine(ctx, text)
	}
	if !call.isSubscription {
		defer c.countAnswer()
	}
	if call.cancelled {
		text = nil
	}
	return c.respond(ctx, text, call.batch)
}

// respond sends the response to one message, which is nil if it gets none.
// In a batch it holds the response back until the last message has been dealt with.
func (c *connection) respond(ctx context.Context, response []byte, b *batch) error {
	if b != nil {
		c.mu.Lock()
		response = b.add(response)
		c.mu.Unlock()
	}
	if response == nil {
		return nil
	}
	return c.writeLine(ctx, response)
}

// add returns the batch's reply once that is complete. A batch of nothing but notifications gets none.
func (b *batch) add(response []byte) []byte {
	if response != nil {
		b.responses = append(b.responses, response)
	}
	b.pending--
	if b.pending > 0 || len(b.responses) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(b.responses, []byte(",")))
}

func (c *connection) countAnswer() {
	c.mu.Lock()
	c.unanswered--
	c.mu.Unlock()
	select {
	case c.answered <- struct{}{}:
	default:
	}
}

// writeLine writes from another goroutine, so that a client that has stopped reading cannot keep the server alive.
func (c *connection) writeLine(ctx context.Context, text []byte) error {
	lock := c.writing
	written := make(chan error, 1)
	for {
		select {
		case lock <- struct{}{}:
			lock = nil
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
