package mypy

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/mypy/plan"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/staged"
	"shadowlens/internal/vfs"
)

// side is one state of a workspace, and the way in which the project runs mypy on it.
type side struct {
	*staged.Side
	program *owned.Program
	runs    []plan.Run
	// environ holds the caller's variables that mypy and its plugins read.
	environ []string
	// timeout is that of one plain run.
	timeout time.Duration
}

// readSide gathers a side, and writes nothing.
func (s *session) readSide(
	ctx context.Context, caller check.Env, program *owned.Program, snapshot *vfs.Snapshot, runs []plan.Run,
) (*side, error) {
	read := &side{program: program, runs: runs, timeout: caller.Config.SubprocessTimeout()}
	for _, variable := range []string{"MYPYPATH", "DJANGO_SETTINGS_MODULE"} {
		if value := config.Lookup(caller.Environ, variable); value != "" {
			read.environ = append(read.environ, variable+"="+value)
		}
	}
	var importRoots []fspath.Abs
	for _, run := range runs {
		importRoots = slices.Concat(importRoots, run.ImportRoots, read.searchPath(run))
	}
	var err error
	read.Side, err = s.plain.workDir.stage.Read(ctx, caller, snapshot, program.Environment, importRoots...)
	return read, err
}

// setup identifies all that decides a side's findings, apart from the workspace's files.
func (s *side) setup() string { return fmt.Sprint(s.Packages, s.environ, s.runs) }

func (s *side) root() fspath.Abs { return s.Snapshot.Root() }

// searchPath returns the directories of a run's MYPYPATH.
func (s *side) searchPath(run plan.Run) []fspath.Abs {
	return lists.Map(filepath.SplitList(config.Lookup(slices.Concat(s.environ, run.Environ), "MYPYPATH")), run.Dir.Resolve)
}
