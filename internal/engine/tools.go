package engine

import (
	"context"

	"shadowlens/internal/python/env"
	"shadowlens/internal/toolchain"
)

// Tools are the programs that a validation of one target would run.
type Tools struct {
	*toolchain.Set

	environments *env.Finder
	query        env.Query
}

// Tools finds a target's tools without scanning its workspace. A root that would be refused counts as no workspace.
func (v *Validator) Tools(target Target) Tools {
	root, _ := v.resolveRoot(target)
	setting, _ := v.configure(target, root) // no fault in the settings changes which tools are found
	return Tools{setting.Tools, v.environments, env.Query{Root: root, Environ: setting.Environ, Tools: setting.Tools}}
}

// Isolated reports whether the project has an environment of its own, so that the python3 on PATH does not stand in for one.
// It overlooks an environment that only pyright's configuration names.
func (t Tools) Isolated(ctx context.Context) bool {
	if t.query.Root == "" {
		return false
	}
	env, err := t.environments.Find(ctx, t.query)
	return err == nil && env.Isolated
}
