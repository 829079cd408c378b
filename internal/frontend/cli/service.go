package cli

import (
	"context"
	"fmt"
	"os"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon"
)

// maxNotices is how many notices wait for a front end that may never read them.
const maxNotices = 8

// service is the session service of a front end.
type service struct {
	api.Service

	notices chan string
}

// Notices delivers what a person should know of the service, such as that it works without the daemon.
// Each is also on standard error. The channel is never closed.
func (s service) Notices() <-chan string { return s.notices }

// unshared is a manager that only its own process can reach.
type unshared struct{ api.Engine }

// Warm does nothing, since an editor asks for it on behalf of agents.
func (unshared) Warm(context.Context, api.Target) error { return nil }

// withService lends work the session service, which also has the method Notices, and this process's identity as its caller.
// However work ends, by a signal too, the service is closed before this returns.
func (a *app) withService(ctx context.Context, work func(context.Context, api.Service, api.Caller) error) error {
	return a.withCaller(ctx, func(ctx context.Context, caller api.Caller) error {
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

func (a *app) withCaller(ctx context.Context, work func(context.Context, api.Caller) error) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("the working directory is gone or unreadable (%w); change to another", err)
	}
	return interruptible(ctx, func(ctx context.Context) error { return work(ctx, api.NewCaller(fspath.Abs(dir), a.Environ)) })
}

func (a *app) newManager() api.Engine {
	return a.Core.NewEngine(config.RuntimeDir(a.Environ), a.logger())
}

func (a *app) newClient(onNotice func(string)) *daemon.Client {
	return daemon.NewClient(daemon.ClientOptions{
		Core: a.Core, Environ: a.Environ, Executable: a.Executable, Build: a.build, OnNotice: onNotice, Log: a.logger(),
	})
}
