package format

import (
	"context"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

const blackName finding.Source = "black"

// Black returns the checker for the black in a project's environment. A hook does not wait for it, since it starts a Python.
func Black(environments *env.Finder) check.Checker {
	versions := &owned.Versions{}
	prepare := func(ctx context.Context, host check.Host, job *check.Job, c *scratchCopy) (proc.Command, error) {
		program, err := owned.Find(ctx, environments, job.Env, "black")
		if err != nil {
			return proc.Command{}, err
		}
		if c.version, err = versions.Of(ctx, host, program); err != nil {
			return proc.Command{}, err
		}
		if err := addBlacksSettings(c, job.After); err != nil {
			return proc.Command{}, err
		}
		command, err := program.Command(host, slices.Concat([]string{"--quiet"}, c.options, []string{"."})...)
		command.Dir = c.path(c.root).OS()
		return command, err
	}
	return &checker{formatter: blackFormatter(), slow: true, rootOf: blacksRoot, prepare: prepare, complaint: blacksComplaint}
}

func blackFormatter() formatter {
	return formatter{
		name: blackName,
		tool: usage.Tool{Command: []string{"black"}, Hooks: []string{"black", "black-jupyter"}, Action: "psf/black"},
		switches: []string{
			"-S", "--skip-string-normalization", "-C", "--skip-magic-trailing-comma", "-x", "--skip-source-first-line",
			"--preview", "--unstable",
		},
		valued:      []string{"-l", "--line-length", "-t", "--target-version", "--exclude", "--extend-exclude", "--force-exclude"},
		hasSettings: func(workspace *vfs.Snapshot, dir fspath.Abs) bool { return blacksSettings(workspace, dir) != nil },
	}
}

func blacksSettings(workspace *vfs.Snapshot, dir fspath.Abs) table {
	return tableAt(workspace, dir.Child(pyproject), "tool", "black")
}

// blacksRoot returns the nearest directory with settings for black, or else the top of the repository.
func blacksRoot(workspace *vfs.Snapshot, path fspath.Abs) (root fspath.Abs) {
	for _, root = range upToTop(path.Dir(), workspace.Root()) {
		if blacksSettings(workspace, root) != nil {
			break
		}
	}
	return root
}

// addBlacksSettings gives a copy what black reads when it is run in a project's root.
func addBlacksSettings(c *scratchCopy, workspace *vfs.Snapshot) error {
	for _, path := range c.paths {
		for _, dir := range upToTop(path.Dir(), workspace.Root()) {
			if rules, err := workspace.File(dir.Child(".gitignore")); err == nil {
				c.files[dir.Child(".gitignore")] = rules.Content
			}
		}
	}
	settings := table{}
	for key, value := range blacksSettings(workspace, c.root) {
		// These would keep black from rewriting the copy.
		if !slices.Contains([]string{"check", "diff", "code", "verbose"}, strings.TrimLeft(key, "-")) {
			settings[key] = value
		}
	}
	manifest := table{"tool": table{"black": settings}}
	if required := tableAt(workspace, c.root.Child(pyproject), "project")["requires-python"]; required != nil {
		manifest["project"] = table{"requires-python": required}
	}
	content, err := toml.Marshal(manifest)
	c.files[c.root.Child(pyproject)] = string(content)
	return err
}

// blacksComplaint prefers the line that names a file to the excerpt that may follow it.
func blacksComplaint(stderr string) string {
	for line := range strings.Lines(stderr) {
		if reason, ok := strings.CutPrefix(line, "error: "); ok {
			return strings.TrimSpace(reason)
		}
	}
	return text.LastLine(stderr)
}
