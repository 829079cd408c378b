package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/trust"
	"shadowlens/internal/vfs"
)

// maxConfigFiles keeps the list of configuration files to a length that suits a reply.
const maxConfigFiles = 50

func (e *engine) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	p, rootErr, configErr := e.rules.Open(target)
	p.Config = p.Config.WithTools(e.core.catalog.ToolNames())
	if rootErr != nil {
		return api.FailedInspection(target.Root, rootErr.Error(), p.Config), nil
	}
	disk, err := new(vfs.Scanner).Scan(ctx, p)
	if err != nil {
		return api.FailedInspection(p.Root.OS(), err.Error(), p.Config), context.Cause(ctx)
	}
	env := e.core.env(target, p)
	environment, checkerErr := e.core.inspect(ctx, env, disk)
	issue := cmp.Or(configErr, checkerErr)

	inspection := &api.Inspection{
		WorkspaceRoot:        p.Root.OS(),
		Config:               p.Config.Public(),
		ConfigValid:          issue == nil,
		ConfigFiles:          configFiles(p, disk),
		DefaultLimits:        config.Default().Limits,
		ExcludedDirectories:  p.Config.Public().WorkspaceExclusions,
		CommandAvailability:  env.Tools.Available(ctx),
		ResolvedCommandPaths: map[string]*string{},
		Checkers:             e.inspectCheckers(ctx, env, disk),
		Trust:                new(trust.StatusOf(env.Environ, p.Root)),
	}
	if issue != nil {
		inspection.ConfigIssue = new(issue.Error())
	}
	if environment != nil {
		inspection.PythonEnvironment = &api.PythonEnvironment{
			Path: environment.Path, Version: environment.Version, Reason: environment.Reason,
		}
	}
	for _, tool := range env.Tools.Wanted() {
		inspection.ResolvedCommandPaths[string(tool)] = nil
		if path, err := env.Tools.Path(ctx, tool); err == nil {
			inspection.ResolvedCommandPaths[string(tool)] = &path
		}
	}
	for path := range disk.Tree().Files() {
		if p.Files.IsSource(path.Base()) && disk.Owns(path) {
			inspection.PythonFileCount++
		}
	}
	inspection.SecurityDecisions = append([]string{
		describeOwnPrograms(inspection.Trust),
		"excluded directories and secret files are not read",
	}, env.Tools.Decisions()...)
	inspection.Redact(p.Config)
	return inspection, context.Cause(ctx)
}

func describeOwnPrograms(status *trust.Status) string {
	switch {
	case status.Obstacle() != nil:
		return "a validation never writes in the workspace, and runs nothing that the workspace owns"
	case status.Unconfined:
		return "a validation runs the workspace's own checkers unconfined, so they can write anywhere and use the network"
	}
	return "a validation never writes in the workspace, and runs the workspace's own checkers only confined"
}

// inspect returns the first environment and the first fault that the workspace's checkers find.
func (c *core) inspect(ctx context.Context, env check.Env, disk *vfs.Snapshot) (environment *check.Environment, fault error) {
	for _, i := range c.choose(ctx, env, disk).indexes {
		found, err := c.checkers[i].Inspect(ctx, env, disk)
		environment = cmp.Or(environment, found)
		if _, notRun := errors.AsType[*check.NotRunError](err); !notRun {
			fault = cmp.Or(fault, err)
		}
	}
	return environment, fault
}

// configFiles lists the checkers' configuration, the root's first.
func configFiles(p project.Project, disk *vfs.Snapshot) []string {
	var files []fspath.Rel
	for _, name := range p.Files.Locks {
		if lock := p.Root.Child(name); osutil.Exists(lock) && !osutil.IsDir(lock) {
			files = append(files, fspath.Rel(name))
		}
	}
	for _, path := range disk.Configs() {
		if slices.Contains([]string{".toml", ".json", ".ini", ".cfg"}, path.Ext()) {
			files = append(files, disk.Rel(path))
		}
	}
	slices.SortFunc(files, func(a, b fspath.Rel) int {
		return cmp.Or(cmp.Compare(len(a.Dir()), len(b.Dir())), cmp.Compare(a, b))
	})
	return fspath.Strings(files[:min(len(files), maxConfigFiles)])
}
