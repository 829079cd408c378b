// Package app is the wiring: the one place that knows both the engine and the checkers.
package app

import (
	"shadowlens/internal/api"
	"shadowlens/internal/engine"
	"shadowlens/internal/python"
	"shadowlens/internal/python/basedpyright"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/format"
	"shadowlens/internal/python/mypy"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/pyrefly"
	"shadowlens/internal/python/pyright"
	"shadowlens/internal/python/references"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/testrun"
	"shadowlens/internal/python/ty"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/suite"
)

// Parts are what the front ends are given.
type Parts struct {
	// Core has every checker.
	Core api.Core
	// Language runs a project's tests, in the environment that the checkers find.
	Language suite.Language
}

// New wires the parts.
func New() Parts {
	environments := env.NewFinder()
	return Parts{Core: newCore(environments), Language: testrun.New(environments)}
}

// newCore holds the list of checkers.
func newCore(environments *env.Finder) api.Core {
	ruffs := ruff.NewFinder(environments)
	language := python.Language()
	language.InspectOwn = owned.Inspector(environments)
	return engine.NewCore(language,
		pyright.New(pyright.Standard(), environments),
		basedpyright.New(environments),
		ty.New(environments),
		pyrefly.New(environments),
		ruff.Checker{Executables: ruffs},
		format.Ruff(ruffs),
		format.Black(environments),
		mypy.New(environments),
		uv.Checker{},
		references.New(environments),
	)
}
