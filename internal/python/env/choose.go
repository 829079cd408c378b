package env

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// A candidate is a directory that may hold the project's environment.
type candidate struct {
	dir fspath.Abs
	// reason completes the sentence "It was chosen because".
	reason string
}

// search lists the places where a project's environment may be. It only reads files.
type search struct {
	root    fspath.Abs
	environ []string
	// dirs are the root and its ancestors, up to the repository's top.
	dirs []fspath.Abs
	// path holds the absolute entries of the caller's PATH.
	path []fspath.Abs
}

func newSearch(root fspath.Abs, environ []string) search {
	s := search{root: root, environ: environ, dirs: project.UpToRepositoryTop(root)}
	for _, entry := range filepath.SplitList(config.CallerPath(environ)) {
		if dir := absolute(entry); dir != "" {
			s.path = append(s.path, dir)
		}
	}
	return s
}

// existing yields the environments that the sources name. A source is not asked until it is needed.
func existing(sources ...func() []candidate) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for _, source := range sources {
			for _, c := range source() {
				if isEnvironment(c.dir) && !yield(c) {
					return
				}
			}
		}
	}
}

func (s search) uvProject() (found []candidate) {
	if written := s.variable("UV_PROJECT_ENVIRONMENT"); written != "" {
		for _, dir := range s.dirs {
			found = append(found, candidate{dir.Resolve(written), "UV_PROJECT_ENVIRONMENT names it"})
		}
	}
	return found
}

func (s search) local() (found []candidate) {
	for _, dir := range s.dirs {
		for _, name := range []string{".venv", "venv"} {
			found = append(found, candidate{dir.Child(name), "it is the project's " + name})
		}
	}
	return found
}

// activated leaves out conda's base, which most of its users have activated all the time.
func (s search) activated() []candidate {
	found := []candidate{{absolute(s.variable("VIRTUAL_ENV")), "VIRTUAL_ENV names it"}}
	if prefix := s.firstOnPath(); s.holds(prefix) && isMarked(prefix) {
		found = append(found, candidate{prefix, "it is first on PATH"})
	}
	if conda := absolute(s.variable("CONDA_PREFIX")); !s.isCondaBase(conda) && !s.isShadowed(conda.Child("bin")) {
		found = append(found, candidate{conda, "CONDA_PREFIX names it"})
	}
	return found
}

// shared returns the environments that serve any project, and that the toolchain's python3 may not lead to.
func (s search) shared() (found []candidate) {
	if prefix := s.firstOnPath(); prefix != "" && osutil.Exists(prefix.Child(venvConfig)) {
		found = append(found, candidate{prefix, "it is first on PATH"})
	}
	found = append(found, s.pyenv()...)
	if conda := absolute(s.variable("CONDA_PREFIX")); !s.isShadowed(conda.Child("bin")) {
		found = append(found, candidate{conda, "CONDA_PREFIX names it"})
	}
	return found
}

func (s search) isCondaBase(prefix fspath.Abs) bool {
	return s.variable("CONDA_DEFAULT_ENV") == "base" || prefix != "" && osutil.IsDir(prefix.Child("condabin"))
}

// isMarked reports whether a prefix was made as an environment, and is not an installation such as /usr.
func isMarked(prefix fspath.Abs) bool {
	return osutil.Exists(prefix.Child(venvConfig)) || osutil.Exists(prefix.Child("conda-meta"))
}

// holds reports whether a directory is in the workspace or its repository.
func (s search) holds(dir fspath.Abs) bool {
	top := s.dirs[len(s.dirs)-1]
	if project.IsTooWide(top, s.environ) {
		top = s.root
	}
	return dir != "" && top.Contains(osutil.RealPath(dir))
}

// firstPython returns the python3 that the caller's shell would run, or "".
func (s search) firstPython() fspath.Abs {
	for _, dir := range s.path {
		if python := dir.Child("python3"); osutil.Exists(python) {
			return python
		}
	}
	return ""
}

// firstOnPath returns the prefix of firstPython, or "".
func (s search) firstOnPath() fspath.Abs {
	if python := s.firstPython(); python != "" {
		return python.Dir().Dir()
	}
	return ""
}

// isShadowed reports whether a directory is on PATH behind another python3.
// One that is not on PATH at all is not, since an editor's PATH often lacks what a shell's profile adds.
func (s search) isShadowed(dir fspath.Abs) bool {
	first := s.firstPython()
	return first != "" && slices.Index(s.path, dir) > slices.Index(s.path, first.Dir())
}

// pythonPath returns PYTHONPATH with absolute entries. Python would start in the root, and an empty entry stands for that.
func (s search) pythonPath() string {
	entries := filepath.SplitList(s.variable("PYTHONPATH"))
	for i, entry := range entries {
		entries[i] = s.root.Resolve(entry).OS()
	}
	return strings.Join(entries, "\x00")
}

func (s search) userBase() fspath.Abs {
	if s.variable("PYTHONNOUSERSITE") != "" {
		return ""
	}
	if base := absolute(s.variable("PYTHONUSERBASE")); base != "" {
		return base
	}
	return s.inHome(".local")
}

func (s search) variable(name string) string { return config.Lookup(s.environ, name) }

// inHome returns "" for a user who has no home.
func (s search) inHome(rel fspath.Rel) fspath.Abs {
	if home := absolute(config.Home(s.environ)); home != "" {
		return home.Join(rel)
	}
	return ""
}

// absolute converts a path that a setting gives. It returns "" for one that is not absolute.
func absolute(written string) fspath.Abs {
	if !filepath.IsAbs(written) {
		return ""
	}
	return fspath.FromOS(written)
}

// choose returns the best environment that can be found from files, or nil.
func choose(s search, read func(candidate) *Env) *Env {
	for c := range existing(s.uvProject) {
		return read(c)
	}
	// An activated environment may be another project's, which an agent has inherited from its shell.
	// So it comes before .venv only if something ties it to this one.
	for c := range existing(s.activated) {
		if env := read(c); env.hasProject || s.root.Contains(osutil.RealPath(c.dir)) {
			return env
		}
	}
	// Tools such as `uv run` leave an empty .venv in a project that keeps its packages elsewhere.
	var bare *Env
	for c := range existing(s.local) {
		env := read(c)
		if !env.isBare {
			return env
		}
		bare = cmp.Or(bare, env)
	}
	for c := range existing(s.activated, s.managed) {
		if env := read(c); bare == nil || !env.isBare {
			return env
		}
	}
	if bare != nil {
		return bare
	}
	for c := range existing(s.shared) {
		return read(c)
	}
	return nil
}
