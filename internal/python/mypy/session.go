package mypy

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/mypy/plan"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/vfs"
)

// maxOutcomes is how many states' findings a session remembers: the disk, patches on it, and where a turn began.
const maxOutcomes = 32

type session struct {
	host         check.Host
	environments *env.Finder
	plain        *plain
	// outcomes holds those of plain runs.
	outcomes lists.Recent[*outcome]
	// earlier tells old errors from new ones once a patch mends what has since stopped mypy.
	earlier *outcome

	server atomic.Pointer[server]
	// failedSetup is a setup under which a new server has failed, or has differed from the plain run.
	failedSetup string
}

func newSession(host check.Host, environments *env.Finder) *session {
	return &session{host: host, environments: environments, plain: &plain{workDir: newWorkDir(host)}}
}

func (s *session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	runsBefore, runsAfter := plan.For(job.Before, job.After), plan.For(job.After, job.Before)
	settings := lists.Map(slices.Concat(runsBefore, runsAfter), func(run plan.Run) fspath.Abs { return run.Settings })
	isRead := func(path fspath.Abs) bool { return python.IsImportable(path) || slices.Contains(settings, path) }
	if len(runsAfter) == 0 || !job.Differs(isRead) && (len(job.Changed) == 0 || reflect.DeepEqual(runsBefore, runsAfter)) {
		return check.Unconcerned(), nil
	}
	if len(runsBefore) == 0 { // the patch brings mypy in
		runsBefore = []plan.Run{{Dir: job.Root, Discover: true}}
	}
	answer := check.Answer{Required: true, Reason: "the project uses it"}
	program, err := owned.Find(ctx, s.environments, job.Env, name)
	if err != nil {
		return answer, err
	}
	before, err := s.readSide(ctx, job.Env, program, job.Before, runsBefore)
	if err != nil {
		return answer, err
	}
	after, err := s.readSide(ctx, job.Env, program, job.After, runsAfter)
	if err != nil {
		return answer, err
	}

	c := comparison{job: job, earlier: s.earlier, settings: settings}
	if job.Depth == api.Narrowed && job.Mode != config.Strict && s.recall(after) == nil {
		c.before, c.after = s.askServer(ctx, before, after)
	}
	answer.Narrowed = c.after != nil
	if !answer.Narrowed {
		if c.before, err = s.runPlain(ctx, before, &answer.Commands); err != nil {
			return answer, err
		}
		if c.after, err = s.runPlain(ctx, after, &answer.Commands); err != nil {
			return answer, err
		}
	}
	if !c.before.stopped && (s.earlier == nil || len(c.before.omitted) <= len(s.earlier.omitted)) {
		s.earlier = c.before
	}
	err = c.fill(&answer)
	return answer, err
}

// runPlain returns what a plain run says of a side, from memory if it can.
func (s *session) runPlain(ctx context.Context, of *side, records *[]proc.Record) (*outcome, error) {
	if found := s.recall(of); found != nil {
		return found, nil
	}
	found, ran, err := s.plain.check(ctx, of)
	*records = append(*records, ran...)
	if err != nil {
		return nil, err
	}
	if err := s.host.Mirror.Verify(); err != nil {
		return nil, err
	}
	if !found.stopped { // what stops mypy may lie outside the workspace, and is soon found again
		s.outcomes.Add(found, maxOutcomes)
	}
	return found, nil
}

// recall returns what a plain run has said of a side, or nil.
func (s *session) recall(of *side) *outcome {
	found, _ := s.outcomes.Find(func(o *outcome) bool { return o.holdsFor(of) })
	return found
}

// askServer returns nothing if no server is ready, or if it cannot judge both sides.
func (s *session) askServer(ctx context.Context, before, after *side) (foundBefore, foundAfter *outcome) {
	v := s.server.Load()
	if v == nil || !v.isReady() || len(before.runs) != 1 || len(after.runs) != 1 {
		return nil, nil
	}
	foundBefore = s.moveServer(ctx, v, before)
	if foundBefore == nil {
		return nil, nil
	}
	foundAfter, err := v.try(ctx, after)
	switch {
	case errors.Is(err, errRefused):
		s.host.Log.Debug().Err(err).Msg("mypy needs a plain run")
	case err != nil:
		s.giveUp(ctx, err)
	}
	return foundBefore, foundAfter
}

// moveServer takes the server to a side, and returns what it says there.
// It stops a server that cannot get there or that differs from a plain run, and then returns nil.
func (s *session) moveServer(ctx context.Context, v *server, to *side) *outcome {
	if v.isBuilding {
		if _, err := s.moveAndCompare(ctx, v, v.base); err != nil {
			if ctx.Err() == nil {
				s.failedSetup = v.base.setup()
			}
			s.giveUp(ctx, err)
			return nil
		}
	}
	found, err := s.moveAndCompare(ctx, v, to)
	if err != nil {
		s.giveUp(ctx, err)
	}
	return found
}

func (s *session) moveAndCompare(ctx context.Context, v *server, to *side) (*outcome, error) {
	found, err := v.moveTo(ctx, to)
	if err != nil {
		return nil, err
	}
	if exact := s.recall(to); exact != nil && !exact.agrees(found) {
		return nil, errors.New("its findings differ from those of a plain run")
	}
	return found, nil
}

// giveUp stops the server, unless the only fault is that its caller has left.
func (s *session) giveUp(ctx context.Context, cause error) {
	if !errors.Is(ctx.Err(), context.Canceled) || !errors.Is(cause, context.Canceled) {
		s.host.Log.Debug().Err(cause).Msg("mypy's server is stopped")
		s.stopServer()
	}
}

// Warm learns the findings of the disk, which fills the cache.
func (s *session) Warm(ctx context.Context, caller check.Env, disk *vfs.Snapshot) error {
	_, _, err := s.checkDisk(ctx, caller, disk)
	return err
}

func (s *session) Prepare(context.Context) {}

// Prefetch also keeps a server at the state of the disk.
func (s *session) Prefetch(ctx context.Context, caller check.Env, disk *vfs.Snapshot) {
	current, found, err := s.checkDisk(ctx, caller, disk)
	if _, notRun := errors.AsType[*check.NotRunError](err); notRun {
		s.stopServer()
	}
	if err != nil || found.stopped {
		return // the next check meets the fault itself
	}
	if !suitsServer(current, found) {
		s.stopServer()
	}
	if v := s.server.Load(); v != nil {
		s.moveServer(ctx, v, current)
	}
	if s.server.Load() == nil && ctx.Err() == nil && suitsServer(current, found) && current.setup() != s.failedSetup {
		v, err := startServer(s.host, current)
		if err != nil {
			s.host.Log.Warn().Err(err).Msg("mypy's server could not start")
			return
		}
		s.server.Store(v)
		s.moveServer(ctx, v, current)
	}
	if ctx.Err() == nil {
		s.host.Log.Debug().Msg("mypy is ready for an edit")
	}
}

func (s *session) checkDisk(ctx context.Context, caller check.Env, disk *vfs.Snapshot) (*side, *outcome, error) {
	runs := plan.For(disk)
	if len(runs) == 0 {
		return nil, nil, &check.NotRunError{Reason: "the project does not use it"}
	}
	program, err := owned.Find(ctx, s.environments, caller, name)
	if err != nil {
		return nil, nil, err
	}
	current, err := s.readSide(ctx, caller, program, disk, runs)
	if err != nil {
		return nil, nil, err
	}
	found, err := s.runPlain(ctx, current, new([]proc.Record))
	return current, found, err
}

// Stop also forgets the caches, which go with the mirror.
func (s *session) Stop() {
	s.stopServer()
	s.plain.caches = nil
}

func (s *session) stopServer() {
	if v := s.server.Swap(nil); v != nil {
		if err := v.stop(); err != nil {
			s.host.Log.Warn().Err(err).Msg("a mirror could not be removed")
		}
	}
}

func (s *session) Process() *proc.Child {
	if v := s.server.Load(); v != nil {
		return v.child
	}
	return nil
}
