package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

func (a *app) proposalCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "proposal ID",
		Short: "Print a proposal as a diff",
		Long: `Print the patch of a proposal, together with any that it builds on, as a diff for git apply.
ID is the proposal_id in a reply of validate_patch. In a git repository the paths start at its top.

Exit status: 0 printed, 2 no such proposal, 3 the daemon could not be asked.`,
		Example:           "  shadowlens proposal 6f1c2a9e-1b7d-4c55-9d0e-3a8f5b2c7e41 | git apply",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(cmd *cobra.Command, args []string) error {
			return a.withService(cmd.Context(), func(ctx context.Context, service api.Service, caller api.Caller) error {
				p, err := service.Proposal(ctx, args[0])
				if err != nil {
					return err
				}
				if p == nil {
					return refuse("the daemon has no proposal %.80q: %s; validate the patch again", args[0], summary.WhenProposalsEnd)
				}
				return a.printProposal(p, osutil.RealPath(caller.Dir))
			})
		}),
	}
}

// printProposal prints the files' own bytes, unredacted, since any other diff would corrupt them.
func (a *app) printProposal(p *api.Proposal, workingDir fspath.Abs) error {
	start, inRepository := project.GitTop(p.Root)
	if !inRepository {
		start = p.Root
	}
	// git apply passes over the files outside its working directory, and says nothing.
	_, missed := admit.Restate(p.Changes, p.Root, workingDir)
	if workingTop, _ := project.GitTop(workingDir); workingDir != start && (workingTop != start || len(missed) > 0) {
		a.complain("run git apply in " + start.OS() + "; from here it would miss some of the proposal's files")
	}
	changes, _ := admit.Restate(p.Changes, p.Root, start)
	diff := patch.Diff(changes)
	if isTerminal(a.Stdout) {
		diff = redact.Printable(diff)
	}
	if _, err := io.WriteString(a.Stdout, diff); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}
