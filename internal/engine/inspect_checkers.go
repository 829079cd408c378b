package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// inspectCheckers describes the checkers that a check would run, and those that the project configures in vain.
func (e *engine) inspectCheckers(ctx context.Context, env check.Env, disk *vfs.Snapshot) []api.CheckerState {
	host := check.Host{RuntimeDir: e.rules.RuntimeDir, Mirror: mirror.New(e.rules.RuntimeDir), Log: e.log}
	defer func() { _ = host.Mirror.Remove() }() // the next engine sweeps up what is left

	chosen := e.core.choose(ctx, env, disk)
	states := []api.CheckerState{}
	for i, checker := range e.core.checkers {
		spec := checker.Spec()
		isConfigured := spec.IsConfigured != nil && spec.IsConfigured(disk)
		if !isConfigured && !slices.Contains(chosen.indexes, i) {
			continue
		}
		state := e.core.inspectPrograms(ctx, host, env, spec)
		state.Name = spec.Name
		state.Essential = isEssential(spec)
		state.Default = !isConfigured && (spec.HasSettings == nil || !spec.HasSettings(disk))
		_, err := checker.Inspect(ctx, env, disk)
		if notRun, ok := errors.AsType[*check.NotRunError](err); ok && state.Runs {
			state.Runs = false
			state.Reason = notRun.Reason
		}
		states = append(states, state)
	}
	return states
}

// isEssential reports whether a checker is one of those that every patch of source code needs.
func isEssential(spec check.Spec) bool {
	return spec.Package.Name != "" && !spec.Package.Optional && spec.Kind != api.KindDependency && spec.Kind != api.KindFormat
}

// inspectPrograms finds the program that a checker would run: the project's own, or else ours.
func (c *core) inspectPrograms(ctx context.Context, host check.Host, env check.Env, spec check.Spec) api.CheckerState {
	tool := toolchain.Tool(spec.OwnProgram)
	if len(spec.Package.Tools) > 0 {
		tool = spec.Package.Tools[0]
	}
	var version string
	var err error
	switch {
	case spec.OwnCopy != nil:
		version, err = spec.OwnCopy(ctx, env)
	case spec.OwnProgram != "":
		version, err = c.language.InspectOwn(ctx, host, env, spec.OwnProgram)
	case tool != "":
		return inspectTool(ctx, env, tool)
	default:
		return api.CheckerState{Runs: true} // it needs no program
	}
	if err == nil {
		return api.CheckerState{Runs: true, Own: true, Version: version}
	}
	if _, isOursToo := c.catalog.PackageOf(tool); !isOursToo {
		return api.CheckerState{Own: true, Version: version, Reason: err.Error()}
	}
	state := inspectTool(ctx, env, tool)
	switch {
	case version == "" || version == state.Version:
	case state.Runs:
		state.Reason = fmt.Sprintf("the project's own, %s, does not run: %v", version, err)
	default:
		state = api.CheckerState{Own: true, Version: version, Reason: err.Error()}
	}
	return state
}

func inspectTool(ctx context.Context, env check.Env, tool toolchain.Tool) api.CheckerState {
	version, err := env.Tools.Version(ctx, tool)
	if err != nil {
		missing, isMissing := errors.AsType[*toolchain.MissingError](err)
		isInstallable := isMissing && slices.Equal(missing.Remedy, []string{"shadowlens", "tools", "install"})
		return api.CheckerState{Reason: err.Error(), Installable: isInstallable}
	}
	return api.CheckerState{Runs: true, Version: version}
}
