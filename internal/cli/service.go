package cli

import (
	"context"
	"fmt"
	"os"

	"shadowlens/internal/config"
	"shadowlens/internal/session"
	"shadowlens/internal/validate"
)

// withService lends work the session service and this process's identity as its caller.
// However work ends, by a signal too, the service is closed before this returns.
func (a *app) withService(ctx context.Context, work func(context.Context, session.Service, validate.Caller) error) error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("the working directory is gone or unreadable (%w); change to another", err)
	}
	return interruptible(ctx, func(ctx context.Context) error {
		manager := session.NewManager(session.Options{RuntimeDir: config.RuntimeDir(a.Environ), Log: a.logger()})
		defer manager.Close()
		return work(ctx, manager, validate.NewCaller(dir, a.Environ))
	})
}
