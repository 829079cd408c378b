package testrun

import (
	"context"
	"fmt"
	"slices"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/suite"
	"shadowlens/internal/toolchain"
)

// projectMarkers are patterns for the files that make a directory worth a search for tests.
var projectMarkers = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "manage.py", "pytest.ini", "pytest.toml", "tox.ini", "requirements*.txt", "Pipfile",
	"pixi.toml", "environment.y*ml", "test*.py", "*_test.py", "conftest.py", "test*/*.py", "*/manage.py", "*venv/pyvenv.cfg",
}

// A detection holds what is known while one project's runner is sought. It runs nothing of the project's.
type detection struct {
	files       *projectFiles
	environ     []string
	tools       *toolchain.Set
	environment *env.Env
}

// Detect implements suite.Language.
func (l *Language) Detect(ctx context.Context, p suite.Project) (suite.Setup, error) {
	files := newProjectFiles(p)
	setup := suite.Setup{Profile: "python", Marker: files.firstMatch(projectMarkers), Environ: p.Environ}
	if setup.Marker == "" {
		return setup, nil
	}
	environment, tools, err := l.findEnvironment(ctx, p)
	if err != nil {
		return setup, err
	}
	if err := files.list(ctx); err != nil {
		return setup, err
	}
	d := &detection{files: files, environ: p.Environ, tools: tools, environment: environment}
	if d.isUVProject() {
		d.runWithUV(ctx, &setup)
	} else {
		d.runInEnvironment(&setup)
	}
	return setup, ctx.Err()
}

// findEnvironment returns the environment that a check would use.
func (l *Language) findEnvironment(ctx context.Context, p suite.Project) (*env.Env, *toolchain.Set, error) {
	tools := toolchain.NewFinder(toolchain.Catalog{uv.Checker{}.Spec().Package}).Find(p.Environ, p.Dir, p.Config)
	environment, err := l.environments.Find(ctx, env.Query{
		Root: p.Dir.OS(), Configured: configuredEnvironment(p).OS(), Environ: p.Environ, Tools: tools,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the Python environment: %w", err)
	}
	return environment, tools, nil
}

// runInEnvironment completes the setup of a project that is not uv's. Its commands make no environment and no lock file.
func (d *detection) runInEnvironment(setup *suite.Setup) {
	setup.Environ = d.withSources(d.activated())
	chosen := d.chooseRunner(d.environment.Has("pytest"))
	if len(chosen.calls) == 0 {
		setup.Notes = []string{"No Python tests were found."}
		return
	}
	setup.Commands = lists.Map(chosen.calls, func(c call) string { return c.text(d.python()) })
	setup.Obstacle = d.obstacle(chosen.needs)
	setup.Notes = chosen.notes
	if setup.Obstacle == nil {
		setup.Notes = slices.Concat(setup.Notes, d.environmentNotes())
	}
}
