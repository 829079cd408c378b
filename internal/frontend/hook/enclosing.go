package hook

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// enclosingRoots returns the workspaces above a root that may hold callers of its code, the nearest first.
// They are the projects around it in its repository or, failing those, the top of a repository with other code.
func enclosingRoots(root, home fspath.Abs, files project.FileTypes) (roots []fspath.Abs) {
	top, inRepository := project.RepositoryTop(root)
	for inRepository && isSubmodule(top) {
		top, _ = project.RepositoryTop(top.Dir())
	}
	markers := files.Projects
	if inRepository {
		markers = slices.Concat(markers, files.Hints)
	}
	for dir := root; dir != top && !isTooWide(dir.Dir(), home); {
		dir = dir.Dir()
		if holdsAny(dir, markers) {
			roots = append(roots, dir)
		}
	}
	if len(roots) == 0 && inRepository && top != root && !isTooWide(top, home) && holdsOtherCode(top, root, files) {
		return []fspath.Abs{top}
	}
	return roots
}

func holdsAny(dir fspath.Abs, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return osutil.Exists(dir.Child(name)) })
}

// isSubmodule tells a checkout that is part of the repository around it from a worktree or a clone that only lies there.
func isSubmodule(checkout fspath.Abs) bool {
	outer, found := project.GitTop(checkout.Dir())
	if !found {
		return false
	}
	declared, _ := osutil.ReadFile(outer.Child(".gitmodules")) // most repositories have none
	return strings.Contains(string(declared), "path = "+outer.Display(checkout)+"\n")
}

// holdsOtherCode looks as deep as monorepos usually keep their projects. Hidden directories hold worktrees and caches.
func holdsOtherCode(top, root fspath.Abs, files project.FileTypes) bool {
	isOtherCode := func(path string) bool {
		file := top.Resolve(path)
		return (files.MarksProject(file.Base()) || files.IsSource(file.Base())) && !root.Contains(file)
	}
	return slices.ContainsFunc([]string{"*", "[^.]*/*", "[^.]*/[^.]*/*"}, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(top.OS()), pattern) // the pattern is well formed
		return slices.ContainsFunc(found, isOtherCode)
	})
}

// enclosingParts restates an edit's part for each workspace around it, to find what the edit breaks out there.
func (r *run) enclosingParts(inner *part) (parts []*part) {
	request := inner.request
	for _, root := range enclosingRoots(inner.Root, r.home, r.Files) {
		outer := &part{workspace: r.workspace(root)}
		nested, _ := root.Rel(inner.Root)
		request.Beyond = []fspath.Rel{nested}
		request.Changes = movedBelow(nested, request.Changes)
		inner = outer
		if admitted, ok := outer.admitted(request); ok {
			outer.request = admitted
			parts = append(parts, outer)
		}
	}
	return parts
}

// movedBelow puts a directory in front of the paths of some changes.
func movedBelow(dir fspath.Rel, changes []patch.Change) []patch.Change {
	return lists.Map(changes, func(c patch.Change) patch.Change {
		c.OldPath = below(dir, c.OldPath)
		c.NewPath = below(dir, c.NewPath)
		return c
	})
}

// below puts a directory in front of a path, unless that is empty.
func below(dir, path fspath.Rel) fspath.Rel {
	if path == "" {
		return ""
	}
	return dir + "/" + path
}

// admitted returns a request without the changes that the workspace excludes, and whether anything is left of it.
func (w workspace) admitted(request api.Request) (api.Request, bool) {
	if request.Edits != nil {
		request.Changes = nil
		return request, w.admits(fspath.FromOS(request.Edits[0].Path))
	}
	request.Changes = slices.DeleteFunc(slices.Clone(request.Changes), func(c patch.Change) bool { return !w.admits(w.Root.Join(c.Path())) })
	return request, len(request.Changes) > 0
}

// A problem identifies a finding, whichever workspace's check has found it.
type problem struct {
	file    fspath.Abs
	at      finding.Range
	message string
}

func (w workspace) identify(f finding.Finding) problem {
	return problem{w.Root.Join(f.File), f.Range, f.Message}
}

// unreported returns the findings that no other check of this event has given, and remembers them.
func (r *run) unreported(w workspace, findings []finding.Finding) []finding.Finding {
	fresh := slices.DeleteFunc(findings, func(f finding.Finding) bool { return r.reported[w.identify(f)] })
	for _, f := range fresh {
		r.reported[w.identify(f)] = true
	}
	return fresh
}
