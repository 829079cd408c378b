package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
)

// call is one use of a tool.
type call interface {
	// parameters describes the tool's arguments, each bound to a field of this call.
	parameters() []parameter
	// followAgent moves the call to the worktree that the agent has entered. It returns a result if the client must be asked first.
	followAgent(req *mcp.CallToolRequest) *mcp.CallToolResult
	// run returns the text of the reply, and answer wraps that.
	run(ctx context.Context, author api.Author, progress func(api.Progress)) ([]byte, error)
	answer(reply []byte) *mcp.CallToolResult
	// refuse returns the result when run must not start, or has failed.
	refuse(failure *api.Failure) *mcp.CallToolResult
	// misused returns the result for arguments of the wrong JSON type.
	misused(err error) *mcp.CallToolResult
	// redact hides secrets in text that is not part of the reply.
	redact(text string) string
}

// router does what all tools have in common: decoding, progress, cancellation and recovery.
type router struct {
	// lifetime ends the calls in flight, with a cause, when the server must stop.
	lifetime context.Context
	// connection identifies the client as an author.
	connection string
	concise    bool
	log        zerolog.Logger
}

func (r *router) add(sdk *mcp.Server, tool *mcp.Tool, newCall func() call) {
	arguments := schemaOf(newCall().parameters())
	tool.InputSchema = arguments
	if r.concise {
		shorten(tool, arguments)
	}
	sdk.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return r.handle(ctx, req, newCall())
	})
}

func (r *router) handle(ctx context.Context, req *mcp.CallToolRequest, c call) (*mcp.CallToolResult, error) {
	unknown, err := decode(req.Params.Arguments, c.parameters())
	if size, oversized := oversize(req); oversized {
		return c.refuse(api.Failf(api.BadArgument,
			"The request takes %s bytes, over the limit of %d. Send a smaller patch; see max_patch_bytes.", size, maxLineBytes)), nil
	}
	if err != nil {
		return c.misused(err), nil
	}
	// To ignore an argument is to answer another question: a misspelt patch would leave only clean files to check.
	if len(unknown) > 0 {
		return c.refuse(&api.Failure{Code: api.BadArgument, Detail: unknownDetail(unknown, c.parameters())}), nil
	}
	if question := c.followAgent(req); question != nil {
		return question, nil
	}

	reply, err := r.run(ctx, req, c)
	switch {
	case err == nil:
		return c.answer(reply), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(context.Cause(r.lifetime), errInputClosed):
		return c.refuse(&api.Failure{Code: api.TimedOut, Detail: errInputClosed.Error()}), nil
	case r.lifetime.Err() != nil:
		return nil, context.Cause(r.lifetime)
	}
	failure := failureOf(err)
	if !slices.Contains([]api.Kind{api.KindRequest, api.KindSecurity, api.KindPatch}, failure.Kind()) {
		// It is not the caller's mistake, so whoever runs the server should hear of it.
		r.log.Error().Str("tool", req.Params.Name).Msg(c.redact(err.Error()))
	}
	return c.refuse(failure), nil
}

func (r *router) run(ctx context.Context, req *mcp.CallToolRequest, c call) (reply []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.lifetime, cancel)()

	progress, stop := relayProgress(ctx, req, c.redact)
	defer stop()
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return c.run(ctx, r.author(req), progress)
}

func (r *router) author(req *mcp.CallToolRequest) api.Author {
	author := api.Author{ID: r.connection, Name: "agent"}
	if client := req.ClientInfo(); client != nil {
		author.Name = cmp.Or(client.Title, client.Name, author.Name)
	}
	return author
}

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.value, e.stack) }

func failureOf(err error) *api.Failure {
	if failure, ok := errors.AsType[*api.Failure](err); ok {
		return failure
	}
	detail := fmt.Sprintf("shadowlens failed: %v. Try again, then run `shadowlens doctor`.", err)
	if p, ok := errors.AsType[*panicError](err); ok {
		detail = fmt.Sprintf("Internal error: %v. This is a bug in shadowlens; its log has the stack.", p.value)
	}
	return &api.Failure{Code: api.InternalError, Detail: detail}
}

// structured is part of each call whose reply is a JSON object.
type structured struct{}

func (structured) answer(reply []byte) *mcp.CallToolResult { return result(reply) }

func (structured) misused(err error) *mcp.CallToolResult {
	wrongType := &mcp.CallToolResult{}
	wrongType.SetError(err)
	return wrongType
}

// result sends a reply on both channels, because each client shows its model only one, and they differ in which.
func result(reply []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(reply)}},
		StructuredContent: json.RawMessage(reply),
	}
}

func readOnly() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
}
