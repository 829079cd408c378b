package project

import (
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// IsRepositoryTop reports whether dir is the top of a git, Mercurial or Jujutsu repository.
func IsRepositoryTop(dir fspath.Abs) bool { return HoldsAny(dir, []string{".git", ".hg", ".jj"}) }

// RepositoryTop returns the top of the nearest repository at or above dir, and whether there is one.
func RepositoryTop(dir fspath.Abs) (fspath.Abs, bool) { return nearest(dir, IsRepositoryTop) }

// GitTop is RepositoryTop for git alone. The paths of git's diffs, and of reports for its hosts, start there.
func GitTop(dir fspath.Abs) (fspath.Abs, bool) {
	return nearest(dir, func(ancestor fspath.Abs) bool { return osutil.Exists(ancestor.Child(".git")) })
}

func nearest(dir fspath.Abs, isTop func(fspath.Abs) bool) (fspath.Abs, bool) {
	for ancestor := range dir.Ancestors() {
		if isTop(ancestor) {
			return ancestor, true
		}
	}
	return "", false
}

// GitDir returns the directory that holds the HEAD and the index of a git checkout.
// In a linked worktree or a submodule, .git is a file that names it.
func GitDir(checkout fspath.Abs) fspath.Abs {
	dotGit := checkout.Child(".git")
	content, _ := osutil.ReadFile(dotGit) // Most often it is a directory.
	if pointer, ok := strings.CutPrefix(string(content), "gitdir:"); ok {
		return checkout.Resolve(strings.TrimSpace(pointer))
	}
	return dotGit
}

// GitCommonDir returns the directory that all worktrees of a checkout's repository share.
func GitCommonDir(checkout fspath.Abs) fspath.Abs {
	dir := GitDir(checkout)
	pointer, _ := osutil.ReadFile(dir.Child("commondir")) // Only a linked worktree has one.
	return dir.Resolve(strings.TrimSpace(string(pointer)))
}

// isSubmodule tells a checkout that is part of the repository around it from a worktree or a clone that only lies there.
func isSubmodule(checkout fspath.Abs) bool {
	outer, found := GitTop(checkout.Dir())
	if !found {
		return false
	}
	declared, _ := osutil.ReadFile(outer.Child(".gitmodules")) // most repositories have none
	return strings.Contains(string(declared), "path = "+outer.Display(checkout)+"\n")
}
