package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"shadowlens/internal/python/pyright"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/uv"
)

func (a *app) toolsCommand() *cobra.Command {
	tools := &cobra.Command{
		Use:   "tools",
		Short: "Manage the checkers: pyright, ruff and uv",
		// Only a command that runs has its arguments checked, and a mistyped subcommand must not pass for success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	tools.AddCommand(&cobra.Command{
		Use:   "install",
		Short: "Install the pinned pyright, ruff and uv",
		Long: fmt.Sprintf(`Install pyright %s, ruff %s and uv %s in $SHADOWLENS_DATA_DIR,
else in ~/.local/share/shadowlens. Pyright needs Node.js and npm; ruff and uv need
one of uv, pip, micromamba and conda. What is installed already is left alone.`,
			pyright.Version, ruff.Version, uv.Version),
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				selected, _ := a.Core.Catalog().Select()
				if err := a.Core.Catalog().Install(ctx, selected, a.Environ, scrubbed{a, a.Stdout}); err != nil {
					return &exit{status: exitFault, cause: err}
				}
				return nil
			})
		}),
	})
	return tools
}
