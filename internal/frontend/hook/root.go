package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// findRoot returns the workspace of the real directory start, or "" if it has none that may be checked.
// Where nothing marks a project, that is the first fallback which holds start.
func findRoot(start, home string, fallbacks ...string) string {
	tooWide := func(dir string) bool { return dir == "/" || fspath.Abs(dir).Contains(fspath.Abs(home)) }
	nearest := ""
	for dir := start; !tooWide(dir); dir = filepath.Dir(dir) {
		if isUVWorkspaceOf(dir, cmp.Or(nearest, dir)) {
			return dir
		}
		isTop := holds(dir, ".git")
		if nearest == "" && (isTop || holds(dir, "pyproject.toml") || holds(dir, "pyrightconfig.json")) {
			nearest = dir
		}
		if isTop {
			break
		}
	}
	for _, dir := range fallbacks {
		if nearest == "" && fspath.Abs(dir).Contains(fspath.Abs(start)) && !tooWide(dir) {
			nearest = dir
		}
	}
	return nearest
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// isUVWorkspaceOf reports whether dir declares a uv workspace that does not exclude the project.
func isUVWorkspaceOf(dir, project string) bool {
	var declared struct {
		Tool struct {
			UV struct {
				Workspace *struct{ Exclude []string }
			}
		}
	}
	content, err := osutil.ReadFile(fspath.Abs(filepath.Join(dir, "pyproject.toml")))
	if err != nil || toml.Unmarshal(content, &declared) != nil || declared.Tool.UV.Workspace == nil {
		return false
	}
	return !slices.ContainsFunc(declared.Tool.UV.Workspace.Exclude, func(pattern string) bool {
		excluded, _ := filepath.Match(filepath.Clean(pattern), relative(dir, project)) // a bad pattern excludes nothing
		return excluded
	})
}

func relative(root, path string) string { return strings.TrimPrefix(path, root+"/") }

// workspace is a root and the settings that hold in it.
type workspace struct {
	root     string
	settings config.Config
}

func (r *run) rootOf(dir string, fallbacks ...string) string {
	// A loose script in /tmp does not make a project of all that is there.
	runtimeDir := realPath(r.Dir, string(config.RuntimeDir(r.Environ)))
	return findRoot(dir, r.home, slices.DeleteFunc(fallbacks, func(dir string) bool { return fspath.Abs(dir).Contains(fspath.Abs(runtimeDir)) })...)
}

func (r *run) workspace(root string) workspace {
	project, _ := osutil.ReadFile(fspath.Abs(filepath.Join(root, "pyproject.toml"))) // there need not be one
	settings, _ := r.settings.WithProject(project)                                   // the check reports a fault in it
	r.literals = append(r.literals, settings.RedactionLiterals()...)
	return workspace{root: root, settings: settings}
}

// admits reports whether a patch may touch the file: it is in the workspace, and is neither excluded, secret nor linked.
func (w workspace) admits(path string) bool {
	return w.root != "" && fspath.Abs(w.root).Contains(fspath.Abs(path)) && (project.Project{Root: fspath.Abs(w.root), Config: w.settings}).CheckTarget(fspath.Rel(relative(w.root, path))) == nil
}
