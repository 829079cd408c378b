package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/server"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/cli/format"
)

func (a *app) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "See or stop the process that keeps pyright warm",
		Long: `The daemon keeps pyright warm, and is where agents and editors meet. The first command
that needs it starts it, and it exits after 15 minutes with no client and no proposal.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name a command: status or stop") },
	}
	leaf := func(use, short string, run func(context.Context) error) *cobra.Command {
		sub := &cobra.Command{
			Use: use, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
			RunE: action(func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) }),
		}
		cmd.AddCommand(sub)
		return sub
	}

	var asJSON, detach bool
	status := leaf("status", "Show the daemon and its pyrights; exit with 1 if none runs", func(ctx context.Context) error {
		return a.daemonStatus(ctx, asJSON)
	})
	status.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	leaf("stop", "Stop the daemon and its pyrights, if it runs", a.stopDaemon)
	run := leaf("run", "Be the daemon", func(ctx context.Context) error {
		if detach {
			return server.Detach(ctx, a.Core.Catalog(), a.Executable, a.Environ)
		}
		return a.runDaemon(ctx)
	})
	run.Flags().BoolVar(&detach, "detach", false, "start it in the background, and return once it answers")
	run.Hidden = true
	return cmd
}

func (a *app) daemonStatus(ctx context.Context, asJSON bool) error {
	runtimeDir := config.RuntimeDir(a.Environ)
	status, err := client.Query(ctx, runtimeDir)
	end := &exit{status: exitOK}
	if errors.Is(err, wire.ErrNotRunning) {
		end.status = exitFault
	} else if err != nil {
		return err
	}

	p := a.newPage(a.Stdout)
	switch {
	case asJSON && err != nil:
		_, err = fmt.Fprintln(a.Stdout, `{"pid":null,"version":null,"backends":[]}`)
	case asJSON:
		var encoded []byte
		if encoded, err = json.Marshal(status); err == nil {
			_, err = fmt.Fprintf(a.Stdout, "%s\n", redact.PrintableJSON(encoded))
		}
	case err != nil:
		p.Line(format.Plain.Of("No daemon is running. The next check starts one."))
		err = p.Print(a.Stdout)
	default:
		p.Line(format.Plain.Of("The daemon is running: " + describeDaemon(status)))
		for _, backend := range status.Backends {
			p.Line(format.Plain.Of("  " + describeBackend(backend)))
		}
		p.Line(format.Dim.Of("Its log is " + wire.LogPath(runtimeDir).OS()))
		err = p.Print(a.Stdout)
	}
	if err != nil {
		return err
	}
	return end
}

func describeDaemon(status wire.Status) string {
	workspaces := lists.Union(lists.Map(status.Backends, func(backend api.Backend) string { return backend.Workspace.OS() }))
	return fmt.Sprintf("pid %d, version %s, %s", status.PID, status.Version, text.Counted(len(workspaces), "warm workspace"))
}

func describeBackend(backend api.Backend) string {
	checker := cmp.Or(backend.Checker, "pyright") // an older daemon names none, and runs no other
	return fmt.Sprintf("%s  pid %d  %d MB  %s", checker, backend.PID, backend.RSSBytes>>20, backend.Workspace)
}

func (a *app) stopDaemon(ctx context.Context) error {
	message := "The daemon has stopped."
	if err := client.Stop(ctx, config.RuntimeDir(a.Environ)); errors.Is(err, wire.ErrNotRunning) {
		message = "No daemon is running."
	} else if err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.Stdout, message)
	return err
}

func (a *app) runDaemon(ctx context.Context) error {
	file, err := server.OpenLog(config.RuntimeDir(a.Environ))
	if err != nil {
		return err
	}
	defer file.Close()
	console := zerolog.ConsoleWriter{Out: scrubbed{a, file}, NoColor: true, TimeFormat: time.DateTime}
	log := zerolog.New(console).Level(min(zerolog.Level(a.logLevel), zerolog.InfoLevel)).With().Timestamp().Logger()
	return interruptible(ctx, func(ctx context.Context) error {
		return server.Run(ctx, server.Options{Core: a.Core, Environ: a.Environ, Build: a.build, Log: log})
	})
}
