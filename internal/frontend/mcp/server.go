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
	"shadowlens/internal/project"
	"shadowlens/internal/verify"
)

const instructions = `shadowlens tells you what a change would break in a Python project, in any file, before you write it.
1. Before you change Python code, above all a signature, a name or a type that other files use, call validate_patch with the change:
edits (old_string and new_string, as in your edit tool), a diff, a Codex envelope or SEARCH/REPLACE blocks.
It reports only the pyright and ruff findings that the change introduces or fixes.
2. On revise_patch, add the fixes and send the whole change again. Calls do not add up: each starts from the files on disk.
3. On apply_patch, write the change with your own tools. validate_patch never writes it for you.
4. Call verify to run the project's own tests, linters and build, in any language: after your edits or, with the proposal_id
from validate_patch, on a private copy before them. It runs the project's code. For a slow suite, give wait_seconds.
If you edited first, call validate_patch with the output of git diff and already_applied: true.
Call inspect_workspace only when a result points at missing tools, the configuration or the Python environment.
Give workspace_root (directory, for verify) when you work outside the server's directory, as in a git worktree.`

// Service is the part of api.Service that the tools use.
type Service interface {
	Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error)
	Inspect(ctx context.Context, target api.Target) (*api.Inspection, error)
	Proposal(ctx context.Context, id string) (*api.Proposal, error)
}

// Options configure Serve. Service, Runner, In and Out are required.
type Options struct {
	// Files says which files the checkers read.
	Files   project.FileTypes
	Service Service
	// ToolNames lists the programs that the checkers need.
	ToolNames []string
	// Runner serves verify. Runs may outlast their calls, and Serve, until its owner closes it.
	Runner *verify.Runner
	// Caller goes with every request.
	Caller api.Caller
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

	sdk := mcp.NewServer(&mcp.Implementation{Name: "shadowlens", Version: opts.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		// The SDK narrates each session at the info level.
		Logger: slog.New(zerolog.NewSlogHandler(opts.Log.Level(max(opts.Log.GetLevel(), zerolog.WarnLevel)))),
	})
	r := &router{lifetime: calls, connection: uuid.NewString(), log: opts.Log}
	r.add(sdk, validatePatchTool(), func() call { return &validatePatch{target: newTarget(opts)} })
	r.add(sdk, inspectWorkspaceTool(), func() call { return &inspectWorkspace{target: newTarget(opts), toolNames: opts.ToolNames} })
	r.add(sdk, verifyTool(), func() call { return &verifyCall{target: newTarget(opts), runner: opts.Runner, files: opts.Files} })

	if err := sdk.Run(ctx, conn); err != nil && ctx.Err() == nil {
		return fmt.Errorf("serve MCP: %w", err)
	}
	return nil
}
