package cli

import (
	"context"
	"fmt"
	"os"

	"shadowlens/internal/config"
	"shadowlens/internal/daemon"
	"shadowlens/internal/engine"
)

// maxNotices is how many notices wait for a front end that may never read them.
const maxNotices = 8

// service is the session service of a front end.
type service struct {
	engine.Service

	notices chan string
}

// Notices delivers what a person should know of the service, such as that it works without the daemon.
// Each is also on standard error. The channel is never closed.
func (s service) Notices() <-chan string { return s.notices }

// unshared is a manager that only its own process can reach.
type unshared struct{ *engine.Manager }

// Warm does nothing, since an editor asks for it on behalf of agents.
func (unshared) Warm(context.Context, engine.Target) error { return nil }

// withService lends work the session service, which also has the method Notices, and this process's identity as its caller.
// However work ends, by a signal too, the service is closed before this returns.
func (a *app) withService(ctx context.Context, work func(context.Context, engine.Service, engine.Caller) error) error {
	return a.withCaller(ctx, func(ctx context.Context, caller engine.Caller) error {
		notices := make(chan string, maxNotices)
		if a.noDaemon {
			manager := a.newManager()
			defer manager.Close()
			return work(ctx, service{unshared{manager}, notices}, caller)
		}
		client := a.newClient(func(notice string) {
			a.complain(notice)
			select {
			case notices <- a.scrub(notice):
			default:
			}
		})
		defer client.Close()
		return work(ctx, service{client, notices}, caller)
	})
}

func (a *app) withCaller(ctx context.Context, work func(context.Context, engine.Caller) error) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("the working directory is gone or unreadable (%w); change to another", err)
	}
	return interruptible(ctx, func(ctx context.Context) error { return work(ctx, engine.NewCaller(dir, a.Environ)) })
}

func (a *app) newManager() *engine.Manager {
	return engine.NewManager(engine.Options{RuntimeDir: config.RuntimeDir(a.Environ), Log: a.logger()})
}

func (a *app) newClient(onNotice func(string)) *daemon.Client {
	return daemon.NewClient(daemon.ClientOptions{
		Environ: a.Environ, Executable: a.Executable, Build: a.build, OnNotice: onNotice, Log: a.logger(),
	})
}
