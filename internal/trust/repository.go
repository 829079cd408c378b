package trust

import (
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
)

// RepositoryOf returns what trust in a real directory is given to: the top of its repository, or itself if it is in none.
// A linked worktree of git's belongs to the repository that lists it.
func RepositoryOf(environ []string, dir fspath.Abs) fspath.Abs {
	top, ok := checkoutOf(environ, dir)
	if !ok {
		return dir
	}
	link := top.Child(".git")
	own := pointedAt(link, "gitdir:")
	// Any directory can claim to be a worktree, so the repository must point back at it.
	if own == "" || own.Dir().Base() != "worktrees" || pointedAt(own.Child("gitdir"), "") != link {
		return top
	}
	common := own.Dir().Dir()
	if common.Base() == ".git" {
		return common.Dir()
	}
	return common // a bare repository
}

// checkoutOf returns the top of the working tree that holds a directory, and whether there is one.
// A repository at the home directory does not count: it holds a person's settings, and not every project below.
func checkoutOf(environ []string, dir fspath.Abs) (fspath.Abs, bool) {
	top, ok := project.RepositoryTop(dir)
	return top, ok && !project.IsTooWide(top, environ)
}

// pointedAt returns the real path that one of git's pointer files holds after a prefix, or "".
func pointedAt(file fspath.Abs, prefix string) fspath.Abs {
	content, err := osutil.ReadFile(file)
	target, ok := strings.CutPrefix(string(content), prefix)
	if err != nil || !ok {
		return ""
	}
	return osutil.RealPath(file.Dir().Resolve(strings.TrimSpace(target)))
}
