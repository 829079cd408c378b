// Package mcp translates between the Model Context Protocol, on a pair of streams, and api.Service.
package mcp

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/around"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/project"
	"shadowlens/internal/verify"
)

// Service is the part of api.Service that the tools use.
type Service interface {
	around.Service
	Inspect(ctx context.Context, target api.Target) (*api.Inspection, error)
	Dismiss(ctx context.Context, id string) error
}

// Options configure Serve. Service, Runner, In and Out are required.
type Options struct {
	// Files says which files the checkers read.
	Files   project.FileTypes
	Service Service
	// Follow is called only for a patch in several projects.
	Follow judge.Follow
	// ToolNames lists the programs that the checkers need.
	ToolNames []string
	// Markers lists the files by which verify knows a project in any language.
	Markers []string
	// Runner serves verify. Runs may outlast their calls, and Serve, until its owner closes it.
	Runner *verify.Runner
	// Caller goes with every request.
	Caller api.Caller
	// Concise shortens the instructions and the tools' descriptions. It makes concise replies the default,
	// and the affected tests the default for verifying a patch.
	Concise bool
	// Version is what the server tells its clients.
	Version string
	// In and Out carry one JSON-RPC message per line. Serve closes neither.
	In  io.Reader
	Out io.Writer
	// Log must not write to Out.
	Log zerolog.Logger
}

// Serve answers one client until its input ends or ctx is cancelled, neither of which is an error.
// It returns once every call to the service has. A blocked read of In or write to Out
// cannot be interrupted, so the goroutine that makes it lasts until it returns.
func Serve(ctx context.Context, opts Options) error {
	calls, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	conn := newConnection(opts.In, opts.Out, func() { abandon(errInputClosed) })
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	greeting := instructions
	if opts.Concise {
		greeting = conciseInstructions
	}
	sdk := mcp.NewServer(&mcp.Implementation{Name: "shadowlens", Version: opts.Version}, &mcp.ServerOptions{
		Instructions: greeting,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		// The SDK narrates each session at the info level.
		Logger: slog.New(zerolog.NewSlogHandler(opts.Log.Level(max(opts.Log.GetLevel(), zerolog.WarnLevel)))),
	})
	remembered := &bases{}
	r := &router{lifetime: calls, connection: uuid.NewString(), concise: opts.Concise, log: opts.Log}
	blank := newTarget(opts, remembered) // each call gets a copy
	r.add(sdk, validatePatchTool(), func() call { return &validatePatch{target: blank, follow: opts.Follow} })
	r.add(sdk, inspectWorkspaceTool(), func() call { return &inspectWorkspace{target: blank, toolNames: opts.ToolNames} })
	r.add(sdk, verifyTool(), func() call { return &verifyCall{target: blank, runner: opts.Runner} })

	if err := sdk.Run(ctx, conn); err != nil && ctx.Err() == nil {
		return fmt.Errorf("serve MCP: %w", err)
	}
	return nil
}
