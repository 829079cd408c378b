package judge

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
)

// RootOf returns the root of the workspace that holds a directory, or "".
func (j *Judge) RootOf(dir fspath.Abs, fallbacks ...fspath.Abs) fspath.Abs {
	// A loose script in /tmp does not make a project of all that is there.
	runtimeDir := osutil.RealPath(config.RuntimeDir(j.Environ))
	fallbacks = slices.DeleteFunc(fallbacks, func(dir fspath.Abs) bool { return dir.Contains(runtimeDir) })
	return project.FindRoot(dir, j.Home, j.Files, fallbacks...)
}

// Workspace is a root and the settings that hold in it. Without a root it admits no file.
type Workspace struct{ project.Project }

// Open returns the workspace of a root, which may be "".
func (j *Judge) Open(root fspath.Abs) Workspace {
	if root == "" {
		return Workspace{}
	}
	opened, _ := project.Open(root, j.Settings, j.Files) // the check reports a fault in the settings
	j.Literals = append(j.Literals, opened.Config.RedactionLiterals()...)
	return Workspace{opened}
}

// Admits reports whether a patch may touch a file: it lies under the root, and is neither excluded, secret nor linked.
func (w Workspace) Admits(file fspath.Abs) bool {
	rel, inside := w.Root.Rel(file)
	return inside && w.CheckTarget(rel) == nil
}

// A Problem identifies a finding, whichever workspace's check has found it.
type Problem struct {
	File    fspath.Abs
	At      finding.Range
	Message string
}

// Identify returns the problem that one of the workspace's findings stands for.
func (w Workspace) Identify(f finding.Finding) Problem {
	return Problem{w.Root.Join(f.File), f.Range, f.Message}
}
