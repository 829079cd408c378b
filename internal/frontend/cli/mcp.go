package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/mcp"
	"shadowlens/internal/verify"
)

func (a *app) mcpCommand() *cobra.Command {
	var concise bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a coding agent over the Model Context Protocol",
		Long: `Serve the tools validate_patch, inspect_workspace and verify on standard input and output,
until the input ends. A coding agent starts this command itself, once it is registered.`,
		Example:           "  claude mcp add shadowlens -- shadowlens mcp --concise",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if isTerminal(a.Stdin) {
				fmt.Fprintln(a.Stderr, "Waiting for an MCP client; Ctrl-D quits. To check a patch yourself, use `shadowlens check`.")
			}
			return a.withService(cmd.Context(), func(ctx context.Context, service api.Service, caller api.Caller) error {
				runner := a.verifyRunner(service)
				defer runner.Close()
				return mcp.Serve(ctx, mcp.Options{
					Files: a.Core.Files(), Follow: a.Core.Follow, ToolNames: a.Core.Catalog().ToolNames(),
					Markers: verify.Markers(a.Environ), Concise: concise,
					Service: service, Runner: runner, Caller: caller, Version: a.Version, In: a.Stdin, Out: a.Stdout, Log: a.logger(),
				})
			})
		}),
	}
	cmd.Flags().BoolVar(&concise, "concise", false, "save tokens: short descriptions and replies, and only the affected tests for a patch")
	return cmd
}
