package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/vfs"
)

// Inspect describes a workspace. Its error is only that of a cancelled context.
func (m *Manager) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	p, rootErr, issue := m.rules.Open(target)
	root, setting := p.Root, m.core.setting(target, p)
	cfg := setting.Config.WithTools(m.core.Catalog().ToolNames())
	if rootErr != nil {
		return api.FailedInspection(target.Root, rootErr.Error(), cfg), nil
	}
	snapshot, err := new(vfs.Scanner).Scan(ctx, string(root), cfg)
	if err != nil {
		return api.FailedInspection(string(root), err.Error(), cfg), context.Cause(ctx)
	}

	inspection := &api.Inspection{
		WorkspaceRoot: string(root), Config: cfg.Public(), DefaultLimits: config.Default().Limits,
		CommandAvailability: setting.Tools.Available(ctx), ResolvedCommandPaths: map[string]*string{},
		ConfigFiles: configFiles(snapshot), ExcludedDirectories: cfg.Public().WorkspaceExclusions,
	}
	for _, tool := range setting.Tools.Wanted() {
		inspection.ResolvedCommandPaths[string(tool)] = nil
		if path, err := setting.Tools.Path(ctx, tool); err == nil {
			inspection.ResolvedCommandPaths[string(tool)] = &path
		}
	}
	for _, path := range snapshot.Paths() {
		if vfs.IsSource(path) && snapshot.Owns(path) {
			inspection.PythonFileCount++
		}
	}

	unmirrored := func(path string) string { return path }
	query := env.Query{Root: string(root), Environ: setting.Environ, Tools: setting.Tools}
	pyrightConfig, pyrightErr := pyrightconfig.Load(snapshot, unmirrored)
	if pyrightErr == nil {
		query.Configured = pyrightConfig.Venv
	}
	_, ruffErr := ruff.LoadConfig(snapshot, "", unmirrored)
	env, envErr := m.core.environments.Find(ctx, query)
	if envErr == nil && env.Path != "" {
		inspection.PythonEnvironment = &api.PythonEnvironment{Path: env.Path, Version: env.Version}
	}
	issue = cmp.Or(issue, pyrightErr, ruffErr, envErr)
	if inspection.ConfigValid = issue == nil; issue != nil {
		inspection.ConfigIssue = new(issue.Error())
	}
	inspection.SecurityDecisions = append([]string{
		"a validation never writes in the workspace, and runs nothing that the workspace owns",
		"excluded directories and secret files are not read",
	}, setting.Tools.Decisions()...)

	inspection.Redact(cfg)
	return inspection, context.Cause(ctx)
}

// configFiles lists the checkers' configuration, the root's first, up to a length that suits a reply.
func configFiles(snapshot *vfs.Snapshot) []string {
	const most = 50
	files := []string{}
	if info, err := os.Lstat(filepath.Join(snapshot.Root(), "uv.lock")); err == nil && !info.IsDir() {
		files = append(files, "uv.lock")
	}
	for _, path := range snapshot.Paths() {
		if ext := filepath.Ext(path); ext == ".toml" || ext == ".json" {
			files = append(files, snapshot.Rel(path))
		}
	}
	slices.SortFunc(files, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(filepath.Dir(a)), len(filepath.Dir(b))), cmp.Compare(a, b))
	})
	return files[:min(len(files), most)]
}
