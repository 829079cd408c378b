package hook

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

func (r *run) rootOf(dir fspath.Abs, fallbacks ...fspath.Abs) fspath.Abs {
	// A loose script in /tmp does not make a project of all that is there.
	runtimeDir := osutil.RealPath(config.RuntimeDir(r.Environ))
	fallbacks = slices.DeleteFunc(fallbacks, func(dir fspath.Abs) bool { return dir.Contains(runtimeDir) })
	return project.FindRoot(dir, r.home, r.Files, fallbacks...)
}

// workspace is a root and the settings that hold in it. Without a root it admits no file.
type workspace struct{ project.Project }

func (r *run) workspace(root fspath.Abs) workspace {
	if root == "" {
		return workspace{}
	}
	opened, _ := project.Open(root, r.settings, r.Files) // the check reports a fault in the settings
	r.literals = append(r.literals, opened.Config.RedactionLiterals()...)
	return workspace{opened}
}

func (r *run) workspaceOf(file fspath.Abs) workspace {
	return r.workspace(r.rootOf(file.Dir(), append(slices.Clone(r.event.dirs), file.Dir())...))
}

// admit returns a file's path from the root, and whether a patch may touch it: it is neither excluded, secret nor linked.
func (w workspace) admit(file fspath.Abs) (fspath.Rel, bool) {
	rel, inside := w.Root.Rel(file)
	return rel, inside && w.CheckTarget(rel) == nil
}

func (w workspace) admits(file fspath.Abs) bool {
	_, admitted := w.admit(file)
	return admitted
}
