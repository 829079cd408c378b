package git

import (
	"cmp"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// indexVariable names the index that `git commit -a` is about to commit. A script may name one of its own there too.
const indexVariable = "GIT_INDEX_FILE"

// WithCallersIndex returns the repository with the index that a process's environment names, if it was named for this repository.
//
// An index in a repository's own directory belongs to that repository. Any other belongs to the one in which the process works.
func (r Repository) WithCallersIndex(workingDir fspath.Abs, environ []string) Repository {
	written := config.Lookup(environ, indexVariable)
	if written == "" {
		return r
	}
	callersTop, _ := project.GitTop(osutil.RealPath(workingDir))
	callersTop = cmp.Or(callersTop, r.Top)
	index := callersTop.Resolve(written)
	holder := osutil.RealPath(index.Dir())

	// A hook that enters a submodule still has ".git/index", which leads nowhere from there.
	isOurs := callersTop == r.Top && osutil.IsDir(holder)
	if isGitDir(holder) {
		isOurs = holder == osutil.RealPath(project.GitDir(r.Top))
	}
	if isOurs {
		r.index = index
	}
	return r
}

func isGitDir(dir fspath.Abs) bool {
	return osutil.Exists(dir.Child("HEAD")) && project.HoldsAny(dir, []string{"objects", "commondir"})
}

// variables returns the environment in which git runs.
func (r Repository) variables() []string {
	if r.index == "" {
		return r.environ
	}
	return append(slices.Clip(r.environ), indexVariable+"="+r.index.OS())
}
