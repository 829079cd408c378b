package project

import (
	"cmp"
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// FindRoot returns the workspace of the real directory start, or "" if it has none that may be checked.
// Where nothing marks a project, that is the first fallback which holds start.
func FindRoot(start, home fspath.Abs, files FileTypes, fallbacks ...fspath.Abs) fspath.Abs {
	var nearest fspath.Abs
	for dir := start; !holdsHome(dir, home); dir = dir.Dir() {
		if isUVWorkspaceOf(dir, cmp.Or(nearest, dir)) {
			return dir
		}
		if IsRepositoryTop(dir) {
			return cmp.Or(nearest, dir)
		}
		if nearest == "" && HoldsAny(dir, files.Projects) {
			nearest = dir
		}
	}
	for _, dir := range fallbacks {
		if nearest == "" && dir.Contains(start) && !holdsHome(dir, home) {
			nearest = dir
		}
	}
	return nearest
}

func holdsHome(dir, home fspath.Abs) bool { return dir == fspath.Top || dir.Contains(home) }

// isUVWorkspaceOf reports whether dir declares a uv workspace that does not exclude the member.
func isUVWorkspaceOf(dir, member fspath.Abs) bool {
	var declared struct {
		Tool struct {
			UV struct {
				Workspace *struct{ Exclude []string }
			}
		}
	}
	content, err := osutil.ReadFile(dir.Child(SettingsFile))
	if err != nil || toml.Unmarshal(content, &declared) != nil || declared.Tool.UV.Workspace == nil {
		return false
	}
	return !slices.ContainsFunc(declared.Tool.UV.Workspace.Exclude, func(pattern string) bool {
		excluded, _ := path.Match(path.Clean(pattern), dir.Display(member)) // a bad pattern excludes nothing
		return excluded
	})
}

// EnclosingRoots returns the workspaces above a root that may hold callers of its code, the nearest first.
// They are the projects around it in its repository or, failing those, the top of a repository with other code.
func EnclosingRoots(root, home fspath.Abs, files FileTypes) (roots []fspath.Abs) {
	top, inRepository := RepositoryTop(root)
	for inRepository && isSubmodule(top) {
		top, _ = RepositoryTop(top.Dir())
	}
	markers := files.Projects
	if inRepository {
		markers = slices.Concat(markers, files.Hints)
	}
	for dir := root; dir != top && !holdsHome(dir.Dir(), home); {
		dir = dir.Dir()
		if HoldsAny(dir, markers) {
			roots = append(roots, dir)
		}
	}
	if len(roots) == 0 && inRepository && top != root && !holdsHome(top, home) && holdsOtherCode(top, root, files) {
		return []fspath.Abs{top}
	}
	return roots
}

// HoldsAny reports whether a directory has an entry with one of the names.
func HoldsAny(dir fspath.Abs, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return osutil.Exists(dir.Child(name)) })
}

// holdsOtherCode looks as deep as monorepos usually keep their projects. Hidden directories hold worktrees and caches.
func holdsOtherCode(top, root fspath.Abs, files FileTypes) bool {
	isOtherCode := func(path string) bool {
		file := top.Resolve(path)
		return (files.MarksProject(file.Base()) || files.IsSource(file.Base())) && !root.Contains(file)
	}
	return slices.ContainsFunc([]string{"*", "[^.]*/*", "[^.]*/[^.]*/*"}, func(pattern string) bool {
		return slices.ContainsFunc(osutil.Glob(top, pattern), isOtherCode)
	})
}
