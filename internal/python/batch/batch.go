// Package batch is what ty and pyrefly share. Each is fast enough to check the whole project for every patch,
// so its answer is that of the project's command line, run on a staged copy of each side.
package batch

import (
	"context"
	"regexp"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/staged"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

// Tool describes a type checker. Its name is also that of its program, of its table in pyproject.toml,
// and of its own settings file, NAME.toml.
type Tool struct {
	Name finding.Source
	// ImportRootKeys are the dotted keys of the settings that name directories to import from.
	// DataKeys name other files that it reads, and EnvironmentKeys name a Python environment or its interpreter.
	ImportRootKeys, DataKeys, EnvironmentKeys []string
	// Hooks are its ids in pre-commit.
	Hooks []string
	// ValueFlag matches the flags whose value may be the next word. KeptFlag matches those of a script's that a run takes over,
	// each with its value. They decide findings, and neither write nor name another program.
	ValueFlag, KeptFlag *regexp.Regexp

	// Check checks the project in the run's directory. Its error is a *RefusalError if the tool ends without a report.
	Check func(ctx context.Context, run *Run) (Report, error)
	// WarnAbout returns the arguments that check one file, under the project's settings, with an undefined name as a warning.
	WarnAbout func(run *Run, file string) []string
}

func (t *Tool) settingsFile() string { return string(t.Name) + ".toml" }

func (t *Tool) files() project.FileTypes {
	return project.FileTypes{
		Documents: []string{".ipynb"},
		Settings:  []string{t.settingsFile(), project.SettingsFile},
		Ignores:   []string{".gitignore", ".ignore"},
		Places:    usage.ScriptPlaces(),
	}
}

// New returns the checker for a tool.
func New(tool Tool, environments *env.Finder) check.Checker {
	return &checker{tool: &tool, environments: environments}
}

type checker struct {
	tool         *Tool
	environments *env.Finder
	versions     owned.Versions
}

func (c *checker) Spec() check.Spec {
	return check.Spec{
		Name:         c.tool.Name,
		Kind:         api.KindType,
		Files:        c.tool.files(),
		OwnProgram:   string(c.tool.Name),
		IsConfigured: func(workspace *vfs.Snapshot) bool { return len(c.tool.configuredDirs(workspace)) > 0 },
	}
}

func (c *checker) Open(host check.Host) check.Session {
	files := c.tool.files()
	stage := staged.New(host.Mirror, staged.Options{Settings: files.Settings, Documents: files.Documents})
	return &session{checker: c, host: host, stage: stage}
}

// Inspect has nothing to say, since only the tool can judge its settings.
func (c *checker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}
