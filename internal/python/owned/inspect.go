package owned

import (
	"context"

	"shadowlens/internal/check"
	"shadowlens/internal/python/env"
)

// Inspector returns the check.Language.InspectOwn of Python.
// It reads a version from the metadata of the package of that name. Only a program without any is asked, if it may run.
func Inspector(environments *env.Finder) check.OwnInspector {
	return func(ctx context.Context, host check.Host, caller check.Env, name string) (string, error) {
		program, err := locate(ctx, environments, caller, name)
		if err != nil {
			return "", err
		}
		version := ""
		if program.isInstalled() {
			version, _ = program.Environment.Installed(name)
		}
		if err := program.obstacles(); err != nil || version != "" {
			return version, err
		}
		return program.askVersion(ctx, host)
	}
}
