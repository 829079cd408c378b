package pyright

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// serverAttempts is how often the language server may fail in one check before the command line takes over.
const serverAttempts = 2

// maxRecent is how many comparisons a session keeps.
const maxRecent = 4

// session checks one workspace.
type session struct {
	*checker
	backend backend
	// second runs only after a wide check, and while there is room for it.
	second  backend
	library library
	// installation is the one that the latest caller gets, and trial is the latest start of a project's own.
	installation *Installation
	trial        trial

	baseline check.Baseline[*view]
	storages lists.Recent[*storage]
	// disk is the latest view of the workspace without a patch. Work in the background goes on in the name of its caller.
	disk   *view
	caller check.Env
	// passed is the patched side of the latest check, if that adds no finding and so is likely to be written.
	passed *view
	// ordered holds the findings that one pull in the command line's order gave. A strict check uses no others.
	ordered check.State[*view]
	// forecasts holds those of both sides of the latest narrowed check.
	forecasts []forecast
	// recent holds the latest comparisons, for a patch that comes again.
	recent lists.Recent[*comparison]

	// importRoots scans the source trees that the workspace's own scan does not reach.
	importRoots vfs.Scanner
	packages    env.Packages
	// packageEdits counts the times that an installed package was found edited, or the environment changed under a check.
	packageEdits int
}

var _ check.Resident = (*session)(nil)

func (s *session) Stop() {
	s.backend.stop()
	s.stopSecond()
}

func (s *session) Process() *proc.Child { return s.backend.process() }

func (s *session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	answer := check.Answer{Required: true, Reason: python.TouchesCode}
	if err := s.chooseInstallation(ctx, job.Env); err != nil {
		return answer, err
	}
	oldConfig, oldState, oldErr := s.configure(ctx, job.Before)
	newConfig, newState, newErr := s.configure(ctx, job.After)
	if err := errors.Join(oldErr, newErr); err != nil {
		return answer, err
	}
	isConfig := func(path fspath.Abs) bool {
		return pyrightconfig.IsConfig(path) || oldState.Reads(path) || newState.Reads(path)
	}
	isScript := func(path fspath.Abs) bool { return newConfig != nil && slices.Contains(newConfig.Named(), path) }
	if !job.Differs(isConfig) && !job.Differs(python.IsImportable) && !job.Touches(isScript) {
		return check.Unconcerned(), nil
	}

	name := s.variant.Spec.Name
	if err := job.ValidateConfigs(name, oldState, newState); err != nil {
		return answer, err
	}
	if validate := s.variant.ValidateSettings; validate != nil {
		if err := validate(ctx, s.backend.Host, s.installation, job, oldConfig, newConfig); err != nil {
			return answer, err
		}
	}
	if oldConfig == nil {
		oldConfig = newConfig
		answer.Notes = append(answer.Notes, check.ConfigFixedNote(name))
	}
	if err := refuseLibraries(job, newConfig); err != nil {
		return answer, err
	}
	before, err := s.newView(ctx, job.Env, job.Before, oldConfig, nil)
	if err != nil {
		return answer, err
	}
	after, err := s.newView(ctx, job.Env, job.After, newConfig, before)
	if err != nil {
		return answer, err
	}

	job.Progress("Finding what the patch reaches", 0, 0)
	s.disk = before
	s.passed = nil
	s.caller = job.Env
	s.loadBaseline(ctx, before)
	done, unfinished := s.compare(ctx, job, before, after, &answer)
	if done == nil {
		return answer, unfinished
	}
	if unfinished != nil {
		ctx = context.WithoutCancel(ctx) // A part of an answer needs the same last steps, which are short.
	}
	if err := s.confirmEnvironment(ctx, job.Env, before, after); err != nil {
		return answer, err
	}
	answer.Version = s.installation.version(ctx, s.variant.commandLine())
	answer.Scope = done.scope.width
	answer.Narrowed = done.scope.narrowed
	answer.Before = done.before.findingsIn(done.original)
	answer.After = done.after.findingsIn(done.patched)
	if len(answer.After) <= len(answer.Before) {
		s.passed = after
	}
	answer.Notes = slices.Concat(answer.Notes, s.installation.notes, after.notes,
		unreportedNotes(name, job, after), unresolvedImports(answer.Before))
	answer.Checked = slices.Concat(done.before.paths(), done.after.paths(), job.Touched(isConfig))
	if len(oldConfig.Layers)+len(newConfig.Layers) == 0 && s.variant.Spec.IsConfigured == nil {
		answer.Unasked = unasked(job, after)
		answer.Before = withoutLostAttributes(answer.Before, before, after)
	}
	answer.Covered = job.Touched(python.CountsByPresence)
	answer.Skipped = skipped(job, after)
	importers, notes := unresolvedImporters(job, &answer, before)
	answer.UnresolvedImporters = importers
	answer.Notes = append(answer.Notes, notes...)
	answer.Notes = append(answer.Notes, unscannedImports(before, after)...)
	answer.OuterImports = outerImports(job, answer.After, after)
	return answer, unfinished
}

// stateOf returns what the baseline knows of a view. It forgets by imports alone, so a hole in the model does not outlive its check.
func (s *session) stateOf(v *view) *check.State[*view] {
	return s.baseline.At(v, func(from, to *view) []fspath.Abs { return importBound(from, to).files })
}

// compare checks both sides on the language server or, if that keeps failing, on the command line.
// It notes failures in the answer. A comparison comes with an error only if that is a *check.PartialError.
func (s *session) compare(ctx context.Context, job *check.Job, before, after *view, answer *check.Answer) (*comparison, error) {
	if known, found := s.recent.Find(func(c *comparison) bool { return c.answers(job, before, after) }); found {
		return known, nil
	}
	c := newComparison(job, s.scopeOf(ctx, job, before, after), before, after)
	var failure error
	for range serverAttempts {
		failure = s.compareOnServer(ctx, job, c)
		if failure == nil {
			if !job.AsIs {
				s.recent.Add(c, maxRecent)
			}
			return c, nil
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			return c.soFar(ctx, job, failure) // the server is sound, and stays warm
		}
		s.backend.Log.Warn().Err(failure).Msg("the language server gave no answer")
		timedOut := errors.Is(failure, context.DeadlineExceeded)
		for _, record := range s.backend.stop() {
			record.Failed = true
			record.TimedOut = timedOut
			answer.Commands = append(answer.Commands, record)
		}
		if timedOut || !s.backend.Mirror.Intact() {
			return nil, failure
		}
		if _, missing := errors.AsType[*toolchain.MissingError](failure); missing {
			break
		}
	}
	if err := s.compareOnCommandLine(ctx, job, c, answer); err != nil {
		return nil, err
	}
	answer.Notes = append(answer.Notes,
		api.Notef("lsp_fallback", "the slower %s command line gave this answer: %v", s.variant.Spec.Name, failure))
	return c, nil
}

// refuseLibraries stops a check of files that pyright reads where they are, and so would see unpatched.
func refuseLibraries(job *check.Job, cfg *pyrightconfig.Config) error {
	for _, path := range job.Touched(func(path fspath.Abs) bool { return python.IsImportable(path) || path == cfg.Versions }) {
		for dir := range path.Dir().Ancestors() {
			if job.Root.Contains(dir) && cfg.IsLibrary(dir) {
				rel := job.Root.Display(path)
				return api.Failf(api.Unreadable, "%s is in a library path of the pyright configuration, "+
					"where a patch cannot be checked before it is applied.", rel).In(rel)
			}
		}
	}
	return nil
}

// configure loads one side's configuration. A fault in it is a result, not an error, and leaves the Config nil.
func (s *session) configure(ctx context.Context, snapshot *vfs.Snapshot) (*pyrightconfig.Config, check.Configuration, error) {
	dialect := s.variant.Dialect
	loaded, err := pyrightconfig.Load(snapshot, dialect)
	if err == nil && loaded.HasExclude && s.installation.replacesExcludes(ctx) {
		dialect.ReplacesExcludes = true
		loaded, err = pyrightconfig.Load(snapshot, dialect)
	}
	if fault, ok := errors.AsType[*pyrightconfig.Error](err); ok {
		return nil, check.Configuration{Fault: fault, FaultFile: fault.File}, nil
	} else if err != nil {
		return nil, check.Configuration{}, err
	}
	return loaded, check.Configuration{Sources: loaded.Sources, Outside: loaded.Outside}, nil
}
