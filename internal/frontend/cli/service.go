package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
)

// unshared is an engine that only its own process can reach.
type unshared struct{ api.Engine }

// Warm does nothing, since an editor asks for it on behalf of agents.
func (unshared) Warm(context.Context, api.Target) error { return nil }

// serviceWork is what a command does with the service.
type serviceWork func(context.Context, api.Service, api.Caller) error

// withService runs work with the service, and with this process as the caller.
// However work ends, by a signal too, the service is closed before this returns.
func (a *app) withService(ctx context.Context, work serviceWork) error {
	return a.withServiceNotices(ctx, nil, work)
}

// withServiceNotices is withService for a front end that shows the service's notices itself.
// Each notice goes to standard error, and also to the channel if that has room.
func (a *app) withServiceNotices(ctx context.Context, notices chan<- string, work serviceWork) error {
	return a.withCaller(ctx, func(ctx context.Context, caller api.Caller) error {
		if a.noDaemon {
			engine := a.newEngine()
			defer engine.Close()
			return work(ctx, unshared{engine}, caller)
		}
		shared := a.newClient(func(notice string) {
			a.complain(notice)
			select {
			case notices <- a.scrub(notice):
			default:
			}
		})
		defer shared.Close()
		return work(ctx, shared, caller)
	})
}

func (a *app) withCaller(ctx context.Context, work func(context.Context, api.Caller) error) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("the working directory is gone or unreadable (%w); change to another", err)
	}
	return interruptible(ctx, func(ctx context.Context) error { return work(ctx, api.NewCaller(fspath.Abs(dir), a.Environ)) })
}

func (a *app) newEngine() api.Engine {
	return a.Core.NewEngine(a.ownRuntimeDir(), a.logger())
}

// ownRuntimeDir is the runtime directory for what this process does without the daemon.
func (a *app) ownRuntimeDir() fspath.Abs {
	return rundir.Writable(config.RuntimeDir(a.Environ), config.SpareRuntimeDir(a.Environ))
}

func (a *app) newClient(onNotice func(string)) *client.Client {
	return client.New(client.Options{
		Core: a.Core, Environ: a.Environ, Executable: a.Executable, Build: a.build, OnNotice: onNotice, Log: a.logger(),
	})
}

// newBackgroundClient is for a process that outlives its hook. It is given no executable, so that it cannot undo a `daemon stop`.
func (a *app) newBackgroundClient() *client.Client {
	return client.New(client.Options{Core: a.Core, Environ: a.Environ, Build: a.build, Log: zerolog.Nop()})
}
