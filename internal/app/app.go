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
	"shadowlens/internal/python/ty"
	"shadowlens/internal/python/uv"
)

// Core returns the engine's core with every checker.
func Core() api.Core {
	environments := env.NewFinder()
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
