// Package pyright checks types with the real pyright: on a warm language server and, if that fails, on the command line.
package pyright

import (
	"cmp"
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// Version is the pinned version, and the one that the model in package narrow is tested with.
const Version = "1.1.414"

// Variant is pyright, or a fork of it that speaks the same protocol.
type Variant struct {
	// Spec names the variant. Its package's tools are the command line and then the language server.
	Spec    check.Spec
	Dialect pyrightconfig.Dialect
	// AddsExcludesSince is the first version that keeps the default excludes beside a project's own.
	AddsExcludesSince string
	// Narrows says that the model in package narrow holds for the variant.
	// Otherwise a check takes whole files: the changed ones and, for a change that shows outside its file, all importers.
	Narrows bool
	// Args are added to each run of the command line.
	Args []string
	// ValidateSettings, if set, returns an *api.Failure for patched settings that the variant refuses and Dialect lets through.
	// before is nil if the original settings do not load.
	ValidateSettings func(
		ctx context.Context, host check.Host, tool *Installation, job *check.Job, before, after *pyrightconfig.Config,
	) error
}

func (v *Variant) commandLine() toolchain.Tool { return v.Spec.Package.Tools[0] }

func (v *Variant) languageServer() toolchain.Tool { return v.Spec.Package.Tools[1] }

// Standard is pyright itself.
func Standard() Variant {
	return Variant{
		Spec: check.Spec{
			Name:  "pyright",
			Kind:  api.KindType,
			Files: project.FileTypes{Settings: []string{"pyrightconfig.json"}, Projects: []string{"pyrightconfig.json"}},
			Package: toolchain.Package{
				Registry: toolchain.NPM,
				Name:     "pyright",
				Version:  Version,
				Tools:    []toolchain.Tool{"pyright", "pyright-langserver"},
				// The launcher that pip and conda install would ask the network for a newer release, and print that before the version.
				Env: []string{"PYRIGHT_PYTHON_IGNORE_WARNINGS=1"},
				Minimums: map[toolchain.Tool]toolchain.Minimum{
					"pyright-langserver": {Version: "1.1.397", Feature: "pull diagnostics"},
				},
			},
		},
		Dialect:           pyrightconfig.Standard(),
		AddsExcludesSince: "1.1.414",
		Narrows:           true,
	}
}

// New returns the checker for a variant.
func New(variant Variant, environments *env.Finder) check.Checker {
	c := &checker{variant: &variant, environments: environments}
	variant.Spec.OwnCopy = c.ownCopy
	variant.Spec.HasSettings = c.hasSettings
	variant.Spec.Installed = c.installed
	return c
}

type checker struct {
	variant      *Variant
	environments *env.Finder
}

func (c *checker) Spec() check.Spec { return c.variant.Spec }

// hasSettings also counts settings that do not load.
func (c *checker) hasSettings(workspace *vfs.Snapshot) bool {
	loaded, err := pyrightconfig.Load(workspace, c.variant.Dialect)
	return err != nil || len(loaded.Layers) > 0
}

func (c *checker) Open(host check.Host) check.Session {
	second := host
	second.Mirror = mirror.New(host.RuntimeDir)
	return &session{checker: c, backend: backend{Host: host, variant: c.variant}, second: backend{Host: second, variant: c.variant}}
}

func (c *checker) Inspect(ctx context.Context, caller check.Env, disk *vfs.Snapshot) (*check.Environment, error) {
	var configured fspath.Abs
	cfg, configErr := pyrightconfig.Load(disk, c.variant.Dialect)
	if configErr == nil {
		configured = cfg.Venv
	}
	found, err := c.environments.ForCheck(ctx, caller, configured)
	if err != nil || found.Path == "" {
		return nil, cmp.Or(configErr, err)
	}
	return &check.Environment{Path: found.Path, Version: found.Version, Reason: found.Reason, Isolated: found.Isolated}, configErr
}

func (c *checker) installed(ctx context.Context, caller check.Env, disk *vfs.Snapshot) string {
	var configured fspath.Abs
	if cfg, err := pyrightconfig.Load(disk, c.variant.Dialect); err == nil {
		configured = cfg.Venv
	}
	found, err := c.environments.ForCheck(ctx, caller, configured)
	if err != nil {
		return err.Error()
	}
	return found.Path + found.Fingerprint
}
