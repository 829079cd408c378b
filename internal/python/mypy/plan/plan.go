// Package plan works out how a project runs mypy: with which settings and flags, and on which files.
// It reads the project's settings, scripts and CI, and runs none of them.
package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

// Run is one command line of mypy's.
type Run struct {
	// Dir is where it starts, and Settings is the file that it reads, if any.
	Dir, Settings fspath.Abs
	Flags         []string
	// Targets holds paths, and the flags that name packages and modules. Without any, the settings name them.
	Targets []string
	// Discover says that the project names no files, so that all in the root are checked which mypy can take together.
	Discover bool
	// Include and Exclude are Python's regular expressions, which choose among the discovered files.
	Include string
	Exclude []string
	// Environ holds the variables that the project sets for it.
	Environ []string
	// ImportRoots holds the directories that its settings put on the import path.
	ImportRoots []fspath.Abs
}

// For returns the runs of one side of a job, or none if the project does not use mypy there.
// A command counts if its files exist on that side or another, so that a patch which deletes them breaks it.
func For(workspace *vfs.Snapshot, otherSides ...*vfs.Snapshot) []Run {
	p := planner{workspace: workspace, sides: append(slices.Clip(otherSides), workspace), settings: findSettings(workspace)}
	root := workspace.Root()
	runs := p.scripted(root)
	if home := p.settings.path.Dir(); len(runs) == 0 && p.settings.path != "" && home != root {
		runs = slices.DeleteFunc(p.scripted(home), func(run Run) bool { return run.Discover })
	}
	switch {
	case len(p.settings.targets) > 0 && !slices.ContainsFunc(runs, p.coversSettings):
		return append([]Run{p.newRun(p.settings.path.Dir(), command{})}, runs...)
	case len(runs) == 0 && p.settings.path != "":
		return []Run{p.newRun(root, command{})}
	}
	return runs
}

type planner struct {
	workspace *vfs.Snapshot
	sides     []*vfs.Snapshot
	settings  settings
}

// scripted returns the runs of the first kind of script in a directory that has any.
// Of several commands for the same files it takes the first, since the others try more platforms or versions.
func (p planner) scripted(dir fspath.Abs) (runs []Run) {
	for calls := range usage.Calls(p.workspace, dir, tool()) {
		for _, call := range calls {
			c, checks := commandOf(call)
			if !checks {
				continue
			}
			run := p.newRun(dir, c)
			isRepeated := slices.ContainsFunc(runs, func(earlier Run) bool { return slices.Equal(earlier.Targets, run.Targets) })
			// Where the settings name the files, the hook is only a quick check of those that a commit changes.
			isRedundant := c.isHook && !run.Discover
			if !isRepeated && !isRedundant && p.canRun(dir, c) {
				runs = append(runs, run)
			}
		}
		if len(runs) > 0 {
			break
		}
	}
	return runs
}

func (p planner) newRun(dir fspath.Abs, c command) Run {
	used := p.settings
	if c.settings != "" {
		used, _ = readSettings(p.workspace, dir.Resolve(c.settings))
	}
	return Run{
		Dir:         dir,
		Settings:    used.path,
		Flags:       c.flags,
		Targets:     c.targets,
		Discover:    len(c.targets) == 0 && len(used.targets) == 0,
		Include:     c.include,
		Exclude:     c.exclude,
		Environ:     c.environ,
		ImportRoots: lists.Map(used.importRoots, dir.Resolve),
	}
}

// canRun tells a command for this directory from one for another, or for files that a script makes first.
func (p planner) canRun(dir fspath.Abs, c command) bool {
	paths := []string{cmp.Or(c.settings, ".")}
	if len(c.targets) > 0 && !strings.HasPrefix(c.targets[0], "-") {
		paths = append(paths, c.targets...)
	}
	return !slices.ContainsFunc(paths, func(written string) bool {
		if wildcard := strings.IndexAny(written, "*?["); wildcard >= 0 {
			written = path.Dir(written[:wildcard])
		}
		return !p.exists(dir.Resolve(written))
	})
}

func (p planner) exists(path fspath.Abs) bool {
	return osutil.Exists(path) || slices.ContainsFunc(p.sides, func(side *vfs.Snapshot) bool {
		return side.Tree().Has(path) || side.Tree().HasDir(path)
	})
}

// coversSettings reports whether a run checks all that the settings name.
func (p planner) coversSettings(run Run) bool {
	if len(run.Targets) == 0 {
		return run.Settings == p.settings.path
	}
	named := lists.Map(run.Targets, path.Clean)
	return !slices.ContainsFunc(p.settings.targets, func(target string) bool { return !slices.Contains(named, path.Clean(target)) })
}
