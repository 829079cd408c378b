package pyright

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// serverAttempts is how often the language server may fail in one check before the command line takes over.
const serverAttempts = 2

// Checker checks one workspace. Only Process is safe for concurrent use.
type Checker struct {
	environments *env.Finder
	neighbours   vfs.Scanner
	packages     env.Packages
	// packageEdits counts the times that an installed package was found edited.
	packageEdits int
	backend      backend
	baseline     baseline
	library      library
}

// New returns a Checker that has started nothing yet.
func New(runtimeDir string, environments *env.Finder, log zerolog.Logger) *Checker {
	return &Checker{environments: environments, backend: backend{runtimeDir: runtimeDir, log: log}}
}

// Tool names the checker.
func (c *Checker) Tool() finding.Source { return finding.Pyright }

// Close stops the language server and removes the mirror. What was learnt from a damaged one goes with it.
func (c *Checker) Close() {
	if c.backend.mirror != nil && c.backend.mirror.Verify() != nil {
		c.baseline = baseline{}
	}
	c.backend.close()
}

// Process returns the id and resident bytes of the language server, or zeros if none runs.
func (c *Checker) Process() (pid int, rss int64) {
	if server := c.backend.server.Load(); server != nil && server.Alive() {
		return server.PID(), server.RSS()
	}
	return 0, 0
}

// prepare makes sure that there is a sound mirror.
func (c *Checker) prepare() (err error) {
	if c.backend.mirror != nil && !c.backend.mirror.Intact() {
		c.Close()
	}
	if c.backend.mirror == nil {
		c.backend.mirror, err = vfs.NewMirror(c.backend.runtimeDir)
	}
	return err
}

// Check compares the two sides of a job, once more if the mirror proves to have been deleted.
func (c *Checker) Check(ctx context.Context, job *check.Job) (check.Result, error) {
	result, err := c.attempt(ctx, job)
	if errors.Is(err, vfs.ErrDeleted) && ctx.Err() == nil {
		return c.attempt(ctx, job)
	}
	return result, err
}

func (c *Checker) attempt(ctx context.Context, job *check.Job) (check.Result, error) {
	result := check.Result{Required: true, Reason: "the patch touches Python code or its configuration"}
	if err := c.prepare(); err != nil {
		return result, err
	}
	oldConfig, oldState, oldErr := c.configure(job.Before)
	newConfig, newState, newErr := c.configure(job.After)
	if err := errors.Join(oldErr, newErr); err != nil {
		return result, err
	}
	isConfig := func(path string) bool {
		return pyrightconfig.IsConfig(path) || oldState.Reads(path) || newState.Reads(path)
	}
	isScript := func(path string) bool { return newConfig != nil && slices.Contains(newConfig.Named(), path) }
	if !job.Touches(isConfig) && !job.Touches(vfs.IsImportable) && !job.Touches(isScript) {
		return check.Result{Reason: "the patch touches nothing that it reads"}, nil
	}
	if err := job.Judge(finding.Pyright, oldState, newState); err != nil {
		return result, err
	}
	if oldConfig == nil {
		oldConfig, result.Notes = newConfig, []api.Note{check.MendedNote(finding.Pyright)}
	}
	if err := refuseLibraries(job, newConfig); err != nil {
		return result, err
	}

	before, err := c.newView(ctx, job.Setting, job.Before, oldConfig, c.baseline.view)
	if err != nil {
		return result, err
	}
	after, err := c.newView(ctx, job.Setting, job.After, newConfig, before)
	if err != nil {
		return result, err
	}
	job.Progress("Finding what the patch reaches", 0, 0)
	c.moveTo(ctx, before, job.Setting)

	run, err := c.compare(ctx, job, before, after, &result)
	if err := cmp.Or(c.backend.mirror.Verify(), err); err != nil {
		return result, err
	}
	result.Scope, result.Difference = run.width, run.difference(job)
	result.Notes = slices.Concat(result.Notes, after.notes, untracked(job, after), unresolvedImports(run.before.of(run.original)))
	result.Checked = slices.Concat(run.checked(), slices.DeleteFunc(slices.Clone(job.Changed), not(isConfig)))
	return result, nil
}

// compare checks both sides on the language server or, if that keeps failing, on the command line. It notes failures in the result.
func (c *Checker) compare(ctx context.Context, job *check.Job, before, after *view, result *check.Result) (*comparison, error) {
	if known := c.baseline.recall(job, after); known != nil && !job.AsIs {
		return known, nil
	}
	scope, width := c.scopeOf(ctx, job, before, after)
	run := newComparison(job, scope, width, before, after)

	var failure error
	for range serverAttempts {
		if failure = run.onServer(ctx, job, &c.backend, &c.baseline); failure == nil {
			if !job.AsIs {
				c.baseline.remember(run)
			}
			return run, nil
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, failure // the server is sound, and stays warm
		}
		c.backend.log.Warn().Err(failure).Msg("the language server gave no answer")
		for _, record := range c.backend.stop() {
			record.Failed, record.TimedOut = true, errors.Is(failure, context.DeadlineExceeded)
			result.Commands = append(result.Commands, record)
		}
		if errors.Is(failure, context.DeadlineExceeded) || !c.backend.mirror.Intact() {
			return nil, failure
		}
		if _, missing := errors.AsType[*toolchain.MissingError](failure); missing {
			break
		}
	}

	records, err := run.onCommandLine(ctx, job, &c.backend)
	result.Commands = append(result.Commands, records...)
	if err == nil {
		result.Notes = append(result.Notes, api.Notef("lsp_fallback", "the slower pyright command line gave this answer: %v", failure))
	}
	return run, err
}

// refuseLibraries stops a check of files that pyright reads where they are, and so would see unpatched.
func refuseLibraries(job *check.Job, cfg *pyrightconfig.Config) error {
	for _, path := range job.Changed {
		for dir := filepath.Dir(path); vfs.IsSource(path) && fspath.Abs(job.After.Root()).Contains(fspath.Abs(dir)); dir = filepath.Dir(dir) {
			if slices.ContainsFunc(cfg.Libraries, func(pattern string) bool {
				matches, _ := filepath.Match(pattern, dir)
				return matches || pattern == dir
			}) {
				rel := job.After.Rel(path)
				return api.Failf(api.Unreadable, "%s is in a library path of the pyright configuration, where a patch cannot be checked before it is applied.", rel).In(rel)
			}
		}
	}
	return nil
}

// untracked warns of changed sources on which the project's own configuration has pyright keep quiet.
func untracked(job *check.Job, after *view) []api.Note {
	skipped := slices.DeleteFunc(slices.Clone(job.Changed), func(path string) bool {
		return !vfs.IsSource(path) || !after.files.Has(path) || after.isReported(path)
	})
	if len(skipped) == 0 {
		return nil
	}
	return []api.Note{api.Notef("not_type_checked", "pyright's configuration leaves out %d of the changed files, first %s",
		len(skipped), job.After.Rel(skipped[0]))}
}

// unresolvedImports warns of imports that were broken already: nothing is known of them, so they hide breakage.
func unresolvedImports(original []finding.Finding) []api.Note {
	unresolved := slices.DeleteFunc(slices.Clone(original), func(f finding.Finding) bool { return f.Code != "reportMissingImports" })
	if len(unresolved) == 0 {
		return nil
	}
	first := unresolved[0]
	return []api.Note{api.Notef("unresolved_imports", "%d in the checked files, first at %s:%d, may hide breakage; install their packages (see shadowlens doctor)",
		len(unresolved), first.File, first.Range.StartLine)}
}

func not(test func(string) bool) func(string) bool {
	return func(path string) bool { return !test(path) }
}
