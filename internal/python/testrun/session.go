package testrun

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/testrun/impact"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/suite"
	"shadowlens/internal/trust"
)

// A session is one call of a runner's methods.
type session struct {
	*runner
	job     *suite.Job
	started time.Time
	// original is the real directory to which the names of files are relative, and top is that or its copy.
	original, top fspath.Abs
	// pythonPath leads to the recorder.
	pythonPath fspath.Abs
	starts     int
	store      *record.Store
	packages   suite.Hash
	// laid is the state that the copy holds, and final the one that it must be left with.
	laid, final *state
}

// state is the project with one overlay.
type state struct {
	impact.Tree
	overlay suite.Overlay
}

// newSession installs the recorder below a directory.
func (r *runner) newSession(job *suite.Job, recorderParent fspath.Abs) (*session, error) {
	s := &session{runner: r, job: job, started: time.Now(), original: job.Dir, top: job.Dir}
	if job.Copy != nil {
		s.original, s.top = job.Copy.Top()
		s.top = osutil.RealPath(s.top)
		s.final = s.stateOf(nil)
		if job.Change != nil {
			s.final = s.stateOf(job.Change.After)
		}
		s.laid = s.final
	}
	// Worktrees share a store, since a record holds for whichever of them has its files.
	repositoryTop, _ := project.RepositoryTop(job.Dir)
	place, _ := repositoryTop.Rel(job.Dir)
	inCopy, _ := s.original.Rel(job.Dir)
	keys := []string{trust.RepositoryOf(job.Environ, job.Dir).OS(), string(place), string(inCopy), r.text}
	if job.Confined {
		keys = append(keys, "confined")
	}
	s.store = record.NewStore(config.CacheDir(job.Environ), keys...)
	var err error
	s.pythonPath, err = recorder.Install(recorderParent)
	return s, err
}

func (s *session) stateOf(overlay suite.Overlay) *state {
	files := map[fspath.Rel]suite.Hash{}
	maps.Copy(files, s.job.Copy.Files())
	for name, file := range overlay {
		delete(files, name)
		if file != nil {
			files[name] = sha256.Sum256(file.Content)
		}
	}
	read := func(name fspath.Rel) ([]byte, error) {
		if file := overlay[name]; file != nil {
			return file.Content, nil
		}
		return s.job.Copy.Read(name)
	}
	return &state{Tree: impact.Tree{Files: files, Read: read}, overlay: overlay}
}

// runOn is run on some state, which it lays afresh so that no pass sees what another has written.
func (s *session) runOn(ctx context.Context, on *state, step string, request recorder.Request, l limits) (*pass, error) {
	if on != s.laid || s.starts > 0 {
		if err := s.job.Copy.Lay(ctx, on.overlay); err != nil {
			return nil, err
		}
		s.laid = on
	}
	return s.run(ctx, step, request, l)
}

// restore leaves the copy as the job's next command expects it.
func (s *session) restore(ctx context.Context) error {
	if s.laid == s.final {
		return nil
	}
	return s.job.Copy.Lay(ctx, s.final.overlay)
}

// runnerVariables change what a runner collects, or how Python runs it.
var runnerVariables = strings.Fields(`PYTEST_ADDOPTS PYTEST_PLUGINS PYTEST_DISABLE_PLUGIN_AUTOLOAD DJANGO_SETTINGS_MODULE
	PYTHONWARNINGS PYTHONOPTIMIZE PYTHONDEVMODE CI`)

// hashPackages returns what stands for all that the tests run on, beyond the project's files.
// It leaves out where the environment is, so that two worktrees with the same packages agree.
func (s *session) hashPackages(environment *env.Env) suite.Hash {
	sum := sha256.New()
	fmt.Fprintln(sum, environment.Version)
	for _, name := range runnerVariables {
		fmt.Fprintln(sum, config.Lookup(s.job.Environ, name))
	}
	for _, dir := range environment.SearchPaths {
		if !slices.Contains(environment.Sources, dir) {
			distributions, _ := fs.Glob(os.DirFS(dir), "*-info") // the pattern is valid
			fmt.Fprintln(sum, distributions)
		} else if inside, ok := s.original.Rel(fspath.FromOS(dir)); ok || dir == s.original.OS() {
			fmt.Fprintln(sum, inside)
		} else {
			// The recorder does not follow sources outside the copy.
			_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // the function returns no error
				if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
					return fs.SkipDir
				}
				if filepath.Ext(path) == ".py" {
					stamp, _ := osutil.Stat(fspath.FromOS(path))
					fmt.Fprintln(sum, path, stamp)
				}
				return nil
			})
		}
	}
	return suite.Hash(sum.Sum(nil))
}

func (s *session) hashVariable(name string) suite.Hash {
	return sha256.Sum256([]byte(config.Lookup(s.job.Environ, name)))
}
