package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/lsp"
)

// maxNotices is how many notices wait for an editor that has not finished starting.
const maxNotices = 8

func (a *app) lspCommand() *cobra.Command {
	var parent int
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Show agents' patches in an editor, over the Language Server Protocol",
		Long: `Serve an editor on standard input and output. It marks the lines that an agent's patch
would break, and offers to preview, apply, verify or dismiss the patch. It also shows what
an agent's turn has broken, and the results of verify. The editor starts this command
itself, beside its usual Python language server.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if isTerminal(a.Stdin) {
				fmt.Fprintln(a.Stderr, "Waiting for an editor; Ctrl-D quits. To check a patch yourself, use `shadowlens check`.")
			}
			notices := make(chan string, maxNotices)
			err := a.withServiceNotices(cmd.Context(), notices, func(ctx context.Context, service api.Service, caller api.Caller) error {
				engine := a.newEngine()
				defer engine.Close()
				return lsp.Serve(ctx, lsp.Options{
					Service: service, Caller: caller, Version: a.Version, RuntimeDir: config.RuntimeDir(a.Environ),
					Files: a.Core.Files(), Follow: a.Core.Follow, Notices: notices, Setup: editorSetup{a, engine, service},
					Environ: a.Environ, Language: a.Language, ClientProcessID: parent, In: a.Stdin, Out: a.Stdout, Log: a.logger(),
				})
			})
			if errors.Is(err, lsp.ErrNoShutdown) {
				return &exit{status: exitFault, cause: err}
			}
			return err
		}),
	}
	cmd.Flags().Bool("stdio", true, "serve on standard input and output, which is the only transport")
	cmd.Flags().IntVar(&parent, "clientProcessId", 0, "exit when the process with this `id` ends")
	return cmd
}
