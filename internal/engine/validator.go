// Package engine admits a request, queues it for its workspace, runs the checkers and gathers their answers.
package engine

import (
	"context"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/pyright"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/toolchain"
)

// Core holds what all engines and workspaces share. It is safe for concurrent use.
type Core struct {
	tools        *toolchain.Finder
	environments *env.Finder
}

// NewCore returns a Core.
func NewCore() *Core {
	c := &Core{environments: env.NewFinder()}
	c.tools = toolchain.NewFinder(c.Catalog())
	return c
}

// Catalog implements api.Core.
func (c *Core) Catalog() toolchain.Catalog {
	return toolchain.Catalog{pyright.Package(), ruff.Package(), uv.Package()}
}

// Files implements api.Core.
func (c *Core) Files() project.FileTypes {
	return project.FileTypes{
		Sources:  []string{".py", ".pyi"},
		Settings: []string{"py.typed", "pyproject.toml", "pyrightconfig.json", "ruff.toml", ".ruff.toml"},
		Ignores:  []string{".gitignore", ".ignore"},
		Binaries: []string{".so", ".pyd", ".dylib"},
		Locks:    []string{"uv.lock"},
		Projects: []string{"pyproject.toml", "pyrightconfig.json"},
		Hints:    []string{"setup.cfg", "requirements.txt", "Pipfile", ".venv"},
	}
}

func (c *Core) rules(target api.Target) admit.Rules {
	return admit.Rules{RuntimeDir: config.RuntimeDir(target.Caller.Environ), Files: c.Files()}
}

func (c *Core) setting(target api.Target, p project.Project) check.Setting {
	environ := target.Caller.Environ
	return check.Setting{Config: p.Config, Environ: environ, Tools: c.tools.Find(environ, p.Root, p.Config)}
}

// IsProject implements api.Core.
func (c *Core) IsProject(target api.Target) bool {
	p, rootErr, configErr := c.rules(target).Open(target)
	return rootErr == nil && configErr == nil && p.Files.LooksLikeProject(p.Root)
}

// Tools implements api.Core.
func (c *Core) Tools(target api.Target) api.Tools {
	p, _, _ := c.rules(target).Open(target) // no fault in the settings changes which tools are found
	setting := c.setting(target, p)
	return api.Tools{Set: setting.Tools, Isolated: func(ctx context.Context) bool {
		if p.Root == "" {
			return false
		}
		found, err := c.environments.Find(ctx, env.Query{Root: string(p.Root), Environ: setting.Environ, Tools: setting.Tools})
		return err == nil && found.Isolated
	}}
}
