package engine

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// selection is the checkers that run in one workspace.
type selection struct {
	// indexes point into the core's list of checkers.
	indexes []int
	// fallbacks holds, for a checker that runs in place of one which the project configures, the gap which that one leaves.
	fallbacks map[finding.Source]api.Gap
}

// choose leaves out the checkers that the project does not use, and those that one which it does use replaces.
// It is enough that one of the sides configures a checker, since a patch that takes its settings away changes what it says.
func (c *core) choose(ctx context.Context, env check.Env, sides ...*vfs.Snapshot) selection {
	chosen := selection{fallbacks: map[finding.Source]api.Gap{}}
	leftOut := map[finding.Source]bool{}
	for _, checker := range c.checkers {
		spec := checker.Spec()
		if spec.IsConfigured != nil && !slices.ContainsFunc(sides, spec.IsConfigured) {
			leftOut[spec.Name] = true
		}
		if spec.Replaces == "" || leftOut[spec.Name] {
			continue
		}
		_, err := env.Tools.Path(ctx, spec.Package.Tools[0])
		_, missing := errors.AsType[*toolchain.MissingError](err)
		if missing && !hasOwnCopy(ctx, env, spec) {
			leftOut[spec.Name] = true
			chosen.fallbacks[spec.Replaces] = api.Gap{Checker: spec.Name, Reason: err.Error(), Repeated: true}
		} else {
			leftOut[spec.Replaces] = true
		}
	}
	for i, checker := range c.checkers {
		if !leftOut[checker.Spec().Name] {
			chosen.indexes = append(chosen.indexes, i)
		}
	}
	return chosen
}

// hasOwnCopy reports whether the project has a copy of a checker that may run, so that it can do without ours.
func hasOwnCopy(ctx context.Context, env check.Env, spec check.Spec) bool {
	if spec.OwnCopy == nil {
		return false
	}
	_, err := spec.OwnCopy(ctx, env)
	return err == nil
}
