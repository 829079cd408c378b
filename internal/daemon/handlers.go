package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
)

// An exchange is one call, as its handler sees it.
type exchange struct {
	conn   *jsonrpc.Conn
	events mailbox[any]
}

// emit sends the caller an event, without waiting for it.
func (x exchange) emit(event any) { x.events.put(event) }

type handler func(ctx context.Context, conn *jsonrpc.Conn, params json.RawMessage) (any, error)

type handlers map[string]handler

// methods lists what the daemon does. Every target passes through own before anything reads it.
func (s *server) methods() handlers {
	all := handlers{}
	helloMethod.serve(all, func(context.Context, exchange, none) (hello, error) {
		return hello{Build: s.Build, ToolEnviron: s.toolEnviron}, nil
	})
	statusMethod.serve(all, func(context.Context, exchange, none) (Status, error) {
		return Status{PID: os.Getpid(), Version: s.Build.Version, Backends: s.manager.Backends()}, nil
	})
	stopMethod.serve(all, func(_ context.Context, x exchange, _ none) ([]json.RawMessage, error) { return s.stop(x.conn) })
	toolsMethod.serve(all, func(ctx context.Context, _ exchange, target api.Target) (toolset, error) {
		return describeTools(ctx, s.Core, s.own(target))
	})
	validateMethod.serve(all, func(ctx context.Context, x exchange, packed wireRequest) (*api.Result, error) {
		req := packed.unpack()
		req.Target = s.own(req.Target)
		return s.manager.Validate(ctx, req, func(step api.Progress) { x.emit(step) })
	})
	inspectMethod.serve(all, func(ctx context.Context, _ exchange, target api.Target) (*api.Inspection, error) {
		return s.manager.Inspect(ctx, s.own(target))
	})
	warmMethod.serve(all, func(ctx context.Context, _ exchange, target api.Target) (none, error) {
		return none{}, s.manager.Warm(ctx, s.own(target))
	})
	watchMethod.serve(all, func(ctx context.Context, x exchange, folders []fspath.Abs) (none, error) {
		return none{}, s.manager.Watch(ctx, folders, func(state api.State) { x.emit(packState(state)) })
	})
	publishMethod.serve(all, func(ctx context.Context, _ exchange, p *api.Proposal) (none, error) {
		if p == nil || p.ID == "" {
			return none{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "a proposal needs an id"}
		}
		return none{}, s.manager.Publish(ctx, p)
	})
	proposalMethod.serve(all, func(_ context.Context, _ exchange, id string) (parcel, error) {
		p, _ := s.manager.Proposal(context.Background(), id)
		return packProposal(p)
	})
	dismissMethod.serve(all, func(ctx context.Context, _ exchange, id string) (none, error) {
		return none{}, s.manager.Dismiss(ctx, id)
	})
	runMethod.serve(all, func(_ context.Context, x exchange, run *api.Run) (none, error) {
		if run == nil || run.ID == "" || !filepath.IsAbs(string(run.Root)) {
			return none{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "a run needs an id and an absolute root"}
		}
		s.manager.TrackRun(run, x.conn.Done())
		return none{}, nil
	})
	resultsMethod.serve(all, func(context.Context, exchange, none) ([]*api.Run, error) {
		state, _ := s.manager.State()
		return state.Results(), nil
	})
	return all
}

// serve makes answer the method's handler.
func (m method[A, R]) serve(all handlers, answer func(context.Context, exchange, A) (R, error)) {
	all[string(m)] = func(ctx context.Context, conn *jsonrpc.Conn, params json.RawMessage) (any, error) {
		var call envelope[A]
		if err := json.Unmarshal(params, &call); err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("bad arguments to %s: %v", m, err)}
		}
		x := exchange{conn: conn, events: newMailbox[any]()}

		// The answer is worked out on this goroutine, whose panics the connection recovers.
		answered := make(chan struct{})
		var sender sync.WaitGroup
		defer sender.Wait()
		defer close(answered)
		sender.Go(func() {
			for {
				select {
				case event := <-x.events:
					_ = conn.Notify(eventMethod, envelope[any]{call.Stream, event}) // if the caller has gone, ctx ends
				case <-answered:
					return
				}
			}
		})
		return answer(ctx, x, call.Body)
	}
}

func (all handlers) handle(ctx context.Context, conn *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	answer, known := all[msg.Method]
	if !known || msg.Notification {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: fmt.Sprintf("the daemon has no method %q", msg.Method)}
	}
	result, err := answer(ctx, conn, msg.Params)
	if errors.Is(err, api.ErrClosed) || errors.Is(err, api.ErrClosed) {
		return nil, &jsonrpc.Error{Code: codeGone, Message: "the daemon is stopping"}
	}
	return result, err
}
