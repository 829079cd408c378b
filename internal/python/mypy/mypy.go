// Package mypy checks types with the project's own mypy, as the project runs it.
//
// A plain run with a kept cache has the last word. Between two of those, a server that holds the checked project in memory
// answers for the edits that it can judge, and such an answer counts as narrowed.
package mypy

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/mypy/plan"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

const name = "mypy"

type checker struct{ environments *env.Finder }

// New returns the checker.
func New(environments *env.Finder) check.Checker { return checker{environments} }

func (checker) Spec() check.Spec {
	return check.Spec{
		Name:         name,
		Kind:         api.KindType,
		Files:        project.FileTypes{Settings: plan.SettingsNames(), Places: usage.ScriptPlaces()},
		OwnProgram:   string(name),
		Slow:         true,
		IsConfigured: func(workspace *vfs.Snapshot) bool { return len(plan.For(workspace)) > 0 },
	}
}

func (c checker) Open(host check.Host) check.Session { return newSession(host, c.environments) }

// Inspect finds no fault, since only mypy can judge its settings.
func (checker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}
