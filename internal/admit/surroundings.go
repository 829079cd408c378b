package admit

import (
	"cmp"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// Surroundings finds the projects of a caller that has named no root. It goes by a hook's rules, with two exceptions.
// The caller's directory is not given up for a wider root if it is a project of some kind itself,
// and a change of root never gets round what a project excludes.
type Surroundings struct {
	files    project.FileTypes
	settings config.Config
	environ  []string
	// dir is the caller's directory, and own the project that holds it. They and home are real paths.
	dir, own, home fspath.Abs
}

// NewSurroundings looks around a caller. markers name the files that show a project in another language, such as go.mod.
func NewSurroundings(caller api.Caller, files project.FileTypes, markers []string) Surroundings {
	settings, _ := config.FromEnviron(caller.Environ) // the validation reports a fault in them
	s := Surroundings{files: files, settings: settings, environ: caller.Environ, dir: osutil.RealPath(caller.Dir)}
	if home := fspath.FromOS(config.Home(caller.Environ)); home != "" {
		s.home = osutil.RealPath(home)
	}
	s.own = s.dir
	// A directory with a file of files.Projects is left only for the workspace that it is a member of.
	signs := slices.Concat(files.Hints, files.Runners, markers)
	standsAlone := project.HoldsAny(s.dir, signs) && !project.HoldsAny(s.dir, files.Projects)
	if found := s.find(s.dir); found != "" && !standsAlone && s.Admits(found, s.dir.Child(project.SettingsFile)) {
		s.own = found
	}
	return s
}

// Own returns the project that holds the caller's directory, or else that directory.
func (s Surroundings) Own() fspath.Abs { return s.own }

func (s Surroundings) find(dir fspath.Abs) fspath.Abs { return project.FindRoot(dir, s.home, s.files) }

// RootOf returns the project that holds a file. For a file in none, or behind a symlink, it is the caller's own.
func (s Surroundings) RootOf(file fspath.Abs) fspath.Abs {
	found := s.find(file.Dir())
	isOwn := s.own.Contains(file)
	isLinked := osutil.RealPath(file.Dir()) != file.Dir()
	switch {
	case found == "" || isLinked || isOwn && found.Contains(s.own):
		return s.own
	case isOwn && inOneCheckout(s.own, found) && s.refuses(s.own, file):
		return s.own
	}
	return found
}

// Around returns the workspaces above a root that may hold callers of its code, the nearest first.
func (s Surroundings) Around(root fspath.Abs) []fspath.Abs {
	around := lists.Union(project.EnclosingRoots(root, s.home, s.files), []fspath.Abs{s.find(root)})
	if inOneCheckout(s.own, root) && !slices.Contains(around, s.own) {
		around = append(around, s.own)
	}
	around = slices.DeleteFunc(around, func(dir fspath.Abs) bool { return dir == root || !dir.Contains(root) || !s.isUsable(dir) })
	slices.SortFunc(around, func(a, b fspath.Abs) int { return cmp.Compare(len(b), len(a)) })
	return around
}

// IsPartOf reports whether a root is only a subdirectory of a project, which has its settings and its environment.
func (s Surroundings) IsPartOf(root, outer fspath.Abs) bool { return root == s.dir && outer == s.own }

// Admits reports whether a directory can be a workspace in which a patch may touch a file.
func (s Surroundings) Admits(root, file fspath.Abs) bool {
	return s.isUsable(root) && !s.refuses(root, file)
}

func (s Surroundings) isUsable(root fspath.Abs) bool {
	return project.CheckRoot(root, config.RuntimeDir(s.environ), s.environ) == nil
}

func (s Surroundings) refuses(root, file fspath.Abs) bool {
	opened, _ := project.Open(root, s.settings, s.files) // the validation reports a fault in the settings
	rel, inside := root.Rel(file)
	return !inside || opened.CheckTarget(rel) != nil
}

// inOneCheckout reports whether two directories are in the same working tree, or both in none.
func inOneCheckout(a, b fspath.Abs) bool {
	topOfA, _ := project.RepositoryTop(a)
	topOfB, _ := project.RepositoryTop(b)
	return topOfA == topOfB
}
