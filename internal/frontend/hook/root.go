package hook

import (
	"cmp"
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// findRoot returns the workspace of the real directory start, or "" if it has none that may be checked.
// Where nothing marks a project, that is the first fallback which holds start.
func findRoot(start, home fspath.Abs, files project.FileTypes, fallbacks ...fspath.Abs) fspath.Abs {
	var nearest fspath.Abs
	for dir := start; !isTooWide(dir, home); dir = dir.Dir() {
		if isUVWorkspaceOf(dir, cmp.Or(nearest, dir)) {
			return dir
		}
		if project.IsRepositoryTop(dir) {
			return cmp.Or(nearest, dir)
		}
		if nearest == "" && holdsAny(dir, files.Projects) {
			nearest = dir
		}
	}
	for _, dir := range fallbacks {
		if nearest == "" && dir.Contains(start) && !isTooWide(dir, home) {
			nearest = dir
		}
	}
	return nearest
}

func isTooWide(dir, home fspath.Abs) bool { return dir == fspath.Top || dir.Contains(home) }

// isUVWorkspaceOf reports whether dir declares a uv workspace that does not exclude the member.
func isUVWorkspaceOf(dir, member fspath.Abs) bool {
	var declared struct {
		Tool struct {
			UV struct {
				Workspace *struct{ Exclude []string }
			}
		}
	}
	content, err := osutil.ReadFile(dir.Child(project.SettingsFile))
	if err != nil || toml.Unmarshal(content, &declared) != nil || declared.Tool.UV.Workspace == nil {
		return false
	}
	return !slices.ContainsFunc(declared.Tool.UV.Workspace.Exclude, func(pattern string) bool {
		excluded, _ := path.Match(path.Clean(pattern), dir.Display(member)) // a bad pattern excludes nothing
		return excluded
	})
}

func (r *run) rootOf(dir fspath.Abs, fallbacks ...fspath.Abs) fspath.Abs {
	// A loose script in /tmp does not make a project of all that is there.
	runtimeDir := osutil.RealPath(config.RuntimeDir(r.Environ))
	fallbacks = slices.DeleteFunc(fallbacks, func(dir fspath.Abs) bool { return dir.Contains(runtimeDir) })
	return findRoot(dir, r.home, r.Files, fallbacks...)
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
