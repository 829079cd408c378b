package format

import (
	"context"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

const ruffName finding.Source = "ruff-format"

// Ruff returns the checker for `ruff format`. It runs the same ruff as the linter, and beside it.
func Ruff(executables *ruff.Finder) check.Checker {
	prepare := func(ctx context.Context, host check.Host, job *check.Job, c *scratchCopy) (proc.Command, error) {
		executable, err := executables.Find(ctx, host, job.Env)
		if err != nil {
			return proc.Command{}, err
		}
		c.version = executable.Version
		options := ruff.OptionsFor(job.Env, c.top)
		options.Version = executable.Version
		config, err := ruff.LoadConfig(job.After, options)
		if err != nil {
			return proc.Command{}, err
		}
		for path, content := range config.Files {
			c.files[path] = string(content)
		}
		return executable.In(ctx, c.path(c.root), job.Environ, append([]string{"format", "--no-cache"}, c.options...)...)
	}
	rootOf := func(workspace *vfs.Snapshot, _ fspath.Abs) fspath.Abs { return workspace.Root() }
	return &checker{formatter: ruffFormatter(), rootOf: rootOf, prepare: prepare, complaint: ruffsComplaint}
}

func ruffFormatter() formatter {
	return formatter{
		name:     ruffName,
		tool:     usage.Tool{Command: []string{"ruff", "format"}, Hooks: []string{"ruff-format"}, Action: "ruff-action"},
		switches: []string{"--preview", "--no-preview"},
		valued:   []string{"--line-length", "--target-version", "--exclude"},
		hasSettings: func(workspace *vfs.Snapshot, dir fspath.Abs) bool {
			return tableAt(workspace, dir.Child(pyproject), "tool", "ruff", "format") != nil ||
				tableAt(workspace, dir.Child("ruff.toml"), "format") != nil ||
				tableAt(workspace, dir.Child(".ruff.toml"), "format") != nil
		},
	}
}

// ruffsComplaint leaves out the warnings, which come first.
func ruffsComplaint(stderr string) string {
	for _, opening := range []string{"ruff failed", "error: "} {
		if _, rest, found := strings.Cut(stderr, opening); found {
			stderr = rest
			break
		}
	}
	return strings.Join(strings.Fields(stderr), " ")
}
