package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/toolchain"
)

func (a *app) toolsCommand() *cobra.Command {
	catalog := a.Core.Catalog()
	var names, required, pins, optional []string
	byRegistry := map[toolchain.Registry][]string{}
	for _, p := range catalog {
		names = append(names, p.Name)
		byRegistry[p.Registry] = append(byRegistry[p.Registry], p.Name)
		if p.Optional {
			optional = append(optional, p.Title())
		} else {
			required = append(required, p.Name)
			pins = append(pins, p.Title())
		}
	}
	help := fmt.Sprintf(`Install %s in $SHADOWLENS_DATA_DIR,
else in ~/.local/share/shadowlens. What is installed already is left alone.
With names, install only those.

It takes Node.js and npm to install %s,
and one of uv, pip, micromamba and conda to install %s.`,
		inWords(pins), inWords(byRegistry[toolchain.NPM]), inWords(byRegistry[toolchain.PyPI]))
	if len(optional) > 0 {
		help += "\n\nInstalled only by name: " + inWords(optional) + "."
	}

	tools := &cobra.Command{
		Use:   "tools",
		Short: "Manage the checkers: " + inWords(names),
		// Only a command that runs has its arguments checked, and a mistyped subcommand must not pass for success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	tools.AddCommand(&cobra.Command{
		Use:       "install [NAME...]",
		Short:     "Install the pinned " + inWords(required),
		Long:      help,
		ValidArgs: names,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			selected, err := catalog.Select(args...)
			if err != nil {
				return refuse("%w", err)
			}
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				if err := catalog.Install(ctx, selected, a.Environ, scrubbed{a, a.Stdout}); err != nil {
					return &exit{status: exitFault, cause: err}
				}
				return nil
			})
		}),
	})
	return tools
}

// inWords joins items as in "a, b and c".
func inWords(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
