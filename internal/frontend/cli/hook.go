package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/hook"
)

// maxPayloadBytes leaves room for an edit of the largest file, escaped, and the tool's echo of it.
const maxPayloadBytes = 64 << 20

type hookFlags struct {
	deny, tests, isWorker bool
}

func (a *app) hookCommand() *cobra.Command {
	var flags hookFlags
	var toWarm, toTest string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Answer a coding agent's hook",
		Long: `Read one hook event of a coding agent from standard input, and answer in its dialect.
An edit that breaks something gets advice. A turn that ends with new breakage is blocked once.
"shadowlens init" registers this command.

Exit status: always 0.`,
		Args: cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if toWarm != "" {
				return a.warm(cmd.Context(), fspath.FromOS(toWarm))
			}
			if toTest != "" {
				return a.runTurnTests(cmd.Context(), toTest)
			}
			return a.hook(cmd.Context(), flags)
		}),
	}
	cmd.Flags().BoolVar(&flags.deny, "deny", false, "refuse an edit that introduces breakage, instead of advising")
	cmd.Flags().BoolVar(&flags.tests, "tests", false, "at a turn's end, also run the affected tests of a trusted project, confined")
	cmd.Flags().StringVar(&toTest, runTestsFlag, "", "only run the tests that this request names")
	cmd.Flags().BoolVar(&flags.isWorker, workerFlag, false, "answer in this process")
	cmd.Flags().StringVar(&toWarm, warmFlag, "", "only have the daemon warm this workspace")
	cmd.Flags().Lookup(workerFlag).Hidden = true
	cmd.Flags().Lookup(warmFlag).Hidden = true
	cmd.Flags().Lookup(runTestsFlag).Hidden = true
	return cmd
}

func (a *app) hook(ctx context.Context, flags hookFlags) error {
	input, err := io.ReadAll(io.LimitReader(a.Stdin, maxPayloadBytes+1))
	if err != nil {
		return fmt.Errorf("read the hook's payload: %w", err)
	}
	if len(input) > maxPayloadBytes {
		return fmt.Errorf("the hook's payload is over %d bytes, and went unchecked", maxPayloadBytes)
	}
	if dir, _ := os.Getwd(); !flags.isWorker && hook.NeedsWork(input, fspath.FromOS(dir), a.Core.Files()) {
		return a.superviseHook(ctx, input)
	}
	var tester hook.Tester
	if flags.tests {
		tester = hookTester{a}
	}
	return a.withService(ctx, func(ctx context.Context, service api.Service, caller api.Caller) error {
		reply, err := hook.Answer(ctx, input, hook.Options{
			Validator: service, Files: a.Core.Files(), Follow: a.Core.Follow, Dir: caller.Dir, Environ: a.Environ, Deny: flags.deny,
			Tester:   tester,
			Warm:     func(root fspath.Abs) { a.startWarming(ctx, service, root) },
			Withdraw: func(ctx context.Context, author string) { withdraw(ctx, service, author) },
		})
		if reply.Unchecked != "" {
			fmt.Fprintln(a.Stderr, reply.Unchecked)
		}
		if err == nil && len(reply.JSON) > 0 {
			_, err = fmt.Fprintf(a.Stdout, "%s\n", reply.JSON)
		}
		return err
	})
}

// isHook reports whether the arguments name the hook command, also among flags that cobra refuses.
func isHook(args []string) bool {
	for i, arg := range args {
		if arg == "hook" || !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "--log-level") {
			return arg == "hook"
		}
	}
	return false
}

// alwaysSucceed, deferred, makes a hook succeed however it ended. A client takes status 2,
// which is that of bad usage and of a panic, as an order to block the agent.
func alwaysSucceed(stderr io.Writer, status *int) {
	if recover() != nil {
		fmt.Fprintln(stderr, "shadowlens: a bug in shadowlens ended the hook, and nothing was checked")
	}
	*status = exitOK
}
