package env

import (
	"context"
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
)

// ForCheck is [Finder.Find] for the caller of a check. configured is the environment that a checker's settings name, or "".
func (f *Finder) ForCheck(ctx context.Context, caller check.Env, configured fspath.Abs) (*Env, error) {
	found, err := f.Find(ctx, Query{Root: caller.Root.OS(), Configured: configured.OS(), Environ: caller.Environ, Tools: caller.Tools})
	if err != nil {
		return nil, fmt.Errorf("read the Python environment: %w", err)
	}
	return found, nil
}

// ChangedFailure is the failure of a check under which the environment has changed.
func (e *Env) ChangedFailure() error {
	return api.Failf(api.Unreadable, "The Python environment %s changed during the check. Check again.", e.Path)
}
