package testrun

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/suite"
	"shadowlens/internal/vfs"
)

const uvLock = "uv.lock"

// uvRoot returns the directory of the project's lock, relative to the project.
func (d *detection) uvRoot() string {
	root := uv.WorkspaceRoot(vfs.Unscanned(d.files.Project), d.files.Root)
	return string(d.files.Root.RelTo(root))
}

// isUVProject reports whether `uv run` may make an environment and a lock file for the project.
// Another manager's files prevail, since any `uv run` leaves a uv.lock behind.
func (d *detection) isUVProject() bool {
	if !d.files.has(project.SettingsFile) || d.managerCommand() != "" {
		return false
	}
	return d.files.has(uvLock) || d.uvRoot() != "." || configuresUV(d.files.read(project.SettingsFile))
}

// configuresUV reports whether a pyproject.toml has a table for uv, other than one for `uv pip`, which serves any project.
func configuresUV(pyproject string) bool {
	table := tomlfile.Parse(pyproject).Table("tool", "uv") // a broken manifest is for the commands to report
	return table != nil && table["pip"] == nil
}

// runWithUV completes the setup of uv's project. It has the commands of the default profile, apart from any that could not start.
func (d *detection) runWithUV(ctx context.Context, setup *suite.Setup) {
	if filepath.Base(d.environment.Path) == ".venv" { // Uv would complain of any other.
		setup.Environ = d.activated()
	}
	if !d.isOnPath(string(uv.Program)) {
		if program, err := d.tools.Path(ctx, uv.Program); err != nil {
			setup.Obstacle = fmt.Errorf("the project is uv's: %w", err)
		} else {
			setup.Environ = withVariable(setup.Environ, "PATH", pathList(config.Lookup(setup.Environ, "PATH"), filepath.Dir(program)))
		}
	}

	setup.Commands = []string{"uv run pytest"}
	if !d.dependsOn("pytest") {
		if chosen := d.chooseRunner(false); len(chosen.calls) > 0 && chosen.needs != "pytest" {
			setup.Commands = lists.Map(chosen.calls, func(c call) string { return c.text("uv run python") })
			setup.Notes = chosen.notes
		} else if !d.isOnPath("pytest") {
			setup.Notes = []string{"The project does not depend on pytest. Add it with `uv add --dev pytest`."}
		}
	}
	if d.dependsOn("ruff") || d.isOnPath("ruff") || d.files.has("ruff.toml") || d.files.has(".ruff.toml") {
		setup.Commands = append(setup.Commands, "uv run ruff check .")
	}
}

// dependsOn reports whether the project names a tool, or has it installed.
func (d *detection) dependsOn(tool string) bool {
	return d.hasProgram(tool) ||
		strings.Contains(d.files.read(project.SettingsFile), tool) ||
		strings.Contains(d.files.read(filepath.Join(d.uvRoot(), uvLock)), "\nname = \""+tool+"\"")
}

func (d *detection) isOnPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(config.Lookup(d.environ, "PATH")), func(dir string) bool {
		return osutil.CanExecute(d.files.Root.Resolve(dir).Join(fspath.Rel(program)))
	})
}
