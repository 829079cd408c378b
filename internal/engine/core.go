// Package engine admits a request, queues it for its workspace, runs the checkers and gathers their answers.
// It knows checkers and languages only through package check.
package engine

import (
	"context"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// core holds what all engines and workspaces share. It is safe for concurrent use.
type core struct {
	language check.Language
	checkers []check.Checker
	files    project.FileTypes
	catalog  toolchain.Catalog
	tools    *toolchain.Finder
}

// NewCore returns the core for a language and its checkers. A result lists the checkers in this order.
func NewCore(language check.Language, checkers ...check.Checker) api.Core {
	c := &core{language: language, checkers: checkers, files: language.Files}
	for _, checker := range checkers {
		spec := checker.Spec()
		c.files = c.files.Merge(spec.Files)
		if spec.Package.Name != "" {
			c.catalog = append(c.catalog, spec.Package)
		}
	}
	c.tools = toolchain.NewFinder(c.catalog)
	return c
}

func (c *core) Files() project.FileTypes { return c.files }

func (c *core) Catalog() toolchain.Catalog { return c.catalog }

func (c *core) Follow(changes []patch.Change, before, after []finding.Finding) finding.Difference {
	return finding.Compare(before, after, revisions(withMoves(changes), c.language.Anchors))
}

func (c *core) IsProject(target api.Target) bool {
	_, ok := openProject(c.rules(config.RuntimeDir(target.Caller.Environ)), target)
	return ok
}

// openProject reports whether the target is a project that can be checked. Its first validation would say why not.
func openProject(rules admit.Rules, target api.Target) (project.Project, bool) {
	p, rootErr, configErr := rules.Open(target)
	return p, rootErr == nil && configErr == nil && p.Files.LooksLikeProject(p.Root)
}

func (c *core) Tools(target api.Target) api.Tools {
	p, _, _ := c.rules(config.RuntimeDir(target.Caller.Environ)).Open(target) // no fault in the settings changes which tools are found
	env := c.env(target, p)
	return api.Tools{Set: env.Tools, Isolated: func(ctx context.Context) bool {
		if p.Root == "" {
			return false
		}
		environment, _ := c.inspect(ctx, env, vfs.Unscanned(p))
		return environment != nil && environment.Isolated
	}}
}

func (c *core) rules(runtimeDir fspath.Abs) admit.Rules {
	return admit.Rules{RuntimeDir: runtimeDir, Files: c.files}
}

func (c *core) env(target api.Target, p project.Project) check.Env {
	environ := target.Caller.Environ
	return check.Env{Project: p, Environ: environ, Tools: c.tools.Find(environ, p.Root, p.Config)}
}
