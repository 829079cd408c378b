package cli

import (
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/toolchain"
)

// missingPackages returns the packages without which a check has failed, if installing them would cure that.
func (a *app) missingPackages(result *api.Result) toolchain.Catalog {
	failure := result.Unanswered()
	if failure == nil {
		return nil
	}
	return a.Core.Catalog().InstalledBy(summary.Remedy(failure))
}

// offerToInstall installs packages if the flag or a person says so, and reports whether they are there now.
// It writes only to standard error, since a program may be reading the result.
func (a *app) offerToInstall(ctx context.Context, packages toolchain.Catalog, opts checkOptions) (installed bool, err error) {
	agreed := opts.installTools
	if !agreed && a.canAsk() {
		agreed, err = a.confirm("This check lacks a checker. Download and install " + inWords(packages.Titles()) + "?")
	}
	if err != nil || !agreed {
		return false, err
	}
	err = interruptible(ctx, func(ctx context.Context) error {
		failure := a.Core.Catalog().Install(ctx, packages, a.Environ, scrubbed{a, a.Stderr})
		if failure != nil {
			a.complain(failure.Error()) // the check's own failure follows, and decides the status
		}
		installed = failure == nil
		return nil
	})
	return installed, err
}

// withUsableRemedy names this program by its path in the command that installs the checkers, unless a shell would find it.
func (a *app) withUsableRemedy(result *api.Result) *api.Result {
	if len(a.missingPackages(result)) == 0 || a.isAlwaysOnPath() || a.Executable == "" {
		return result
	}
	failure := *result.Unanswered()
	failure.Remedy = slices.Concat([]string{a.Executable}, failure.Remedy[1:])
	changed := *result
	changed.Failure = &failure
	return &changed
}
