package testrun

import (
	"cmp"
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/python/testrun/impact"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/suite"
)

// RunAffected implements suite.Runner.
func (r *runner) RunAffected(ctx context.Context, job *suite.Job) (api.Command, error) {
	s, err := r.newSession(job, config.CacheDir(job.Environ))
	if err != nil {
		return api.Command{}, err
	}
	environment, _, err := r.language.findEnvironment(ctx, job.Project)
	if err != nil {
		return api.Command{}, err
	}
	s.packages = s.hashPackages(environment)

	var base *baseline
	var extra []*record.Test
	if job.Change == nil {
		base, extra = s.latestBaseline()
	} else if base, err = s.recordBaseline(ctx, s.stateOf(job.Change.Before)); err != nil {
		return api.Command{}, err
	}
	if job.OnlyRecord {
		return s.report(nil, nil, false), s.restore(ctx)
	}
	from := base
	if progress, suspects := s.progressSince(base); progress != nil {
		from = progress
		extra = suspects
	}
	u, err := s.update(ctx, "running the affected tests", from.record, from.tree, s.final, extra)
	if err != nil {
		return api.Command{}, err
	}
	v, err := s.judge(ctx, base, u)
	if err != nil {
		return api.Command{}, err
	}
	tests := s.summarize(base, u, v)
	s.keep(u.record, v)
	// A runner that cannot start, or finds no test, has shown nothing, whatever it did before.
	failed := len(v.broken) > 0 || u.record.IsIncomplete() || tests.Total == 0
	return s.report(u.pass, tests, failed), s.restore(ctx)
}

// progressSince returns a recorded state that is nearer to the final one than the baseline is, or nil if the job may use none.
// The tests that fail there, and not in the baseline, must run again to be judged.
func (s *session) progressSince(base *baseline) (progress *baseline, suspects []*record.Test) {
	if !s.job.Resumes {
		return nil, nil
	}
	near := s.store.Nearest(record.State{Files: s.final.Files, Packages: s.packages})
	distance := func(r *record.Record) int { return len(record.ChangedFiles(r.Files, s.final.Files)) }
	if near == nil || near.IsIncomplete() || distance(near) >= distance(base.record) {
		return nil, nil
	}
	before := base.record.ByID()
	suspects = slices.DeleteFunc(near.Failures(), func(test *record.Test) bool { return before[test.ID].Failed() })
	return &baseline{record: near, tree: s.treeOf(near)}, suspects
}

// judge sorts the failures of an update.
func (s *session) judge(ctx context.Context, base *baseline, u *update) (v verdicts, err error) {
	if u.pass == nil {
		return v, nil
	}
	if base.record == nil {
		return verdicts{failedBefore: u.pass.Failures()}, nil
	}
	recorded := base.record.ByID()
	canCompare := base.state != nil && !u.pass.exit.TimedOut
	var suspects []*record.Test
	for _, test := range u.pass.Failures() {
		earlier := cmp.Or(recorded[test.ID], collectionFailure(base.record, test))
		switch {
		case slices.Contains(base.record.StillBroken, test.ID) && s.job.Change == nil:
			v.broken = append(v.broken, test)
		case earlier.Failed() && (!canCompare || s.isKnownFailure(base, earlier, test)):
			v.failedBefore = append(v.failedBefore, test)
		case u.pass.exit.TimedOut:
			v.broken = append(v.broken, test)
		default:
			suspects = append(suspects, test)
		}
	}
	t := trial{session: s, first: u.pass, before: base.state, recorded: recorded, limits: limitsOf(base.record), verdicts: v}
	return t.judge(ctx, suspects)
}

// isKnownFailure reports whether a recorded failure accounts for a present one. It may have had a cause that has since gone.
func (s *session) isKnownFailure(base *baseline, earlier, now *record.Test) bool {
	if base.justFailed[earlier.ID] || earlier.Hung && now.Hung {
		return true
	}
	return s.job.Change == nil && (earlier.Message == now.Message || len(base.state.overlay) == 0)
}

// summarize also corrects the new record by the verdicts.
func (s *session) summarize(base *baseline, u *update, v verdicts) *api.Tests {
	now := u.record.ByID()
	for _, test := range slices.Concat(v.flaky, v.needFile) {
		if kept := now[test.ID]; kept != nil {
			kept.Outcome = record.Passed
			u.record.Doubt(kept) // It was recorded only as far as it got.
			kept.NeedsFile = kept.NeedsFile || slices.Contains(v.needFile, test)
		}
	}
	old := slices.DeleteFunc(u.record.Failures(), func(test *record.Test) bool {
		return slices.ContainsFunc(v.broken, func(broken *record.Test) bool { return broken.ID == test.ID })
	})
	old = append(old, slices.DeleteFunc(slices.Clone(v.failedBefore), func(test *record.Test) bool { return now[test.ID] != nil })...)
	tests := &api.Tests{
		Total: u.record.Count(), WhyAll: u.selection.WhyAll,
		Broken: s.failures(v.broken), FailedBefore: s.failures(old), Flaky: s.failures(v.flaky),
	}
	if u.pass != nil {
		tests.Ran = u.pass.Count()
		tests.NotReached = u.pass.notReached()
		tests.Total = max(tests.Total, len(u.pass.Collected))
	}
	if base.record != nil && !u.record.IsIncomplete() {
		tests.Fixed = s.failures(slices.DeleteFunc(base.record.Failures(), func(test *record.Test) bool {
			if test.Subject == record.OneTest {
				return now[test.ID] == nil || now[test.ID].Outcome != record.Passed
			}
			return now[test.ID] != nil
		}))
		tests.NewlySkipped = s.failures(newlySkipped(base.record, u.record))
		if u.pass == nil || !u.pass.isCutShort {
			tests.Deleted = s.failures(deleted(base.record, u.record))
		}
	}
	if len(v.broken) == 0 || !u.pass.isCutShort {
		tests.Untested = lists.Map(u.selection.Untested(u.record), func(f impact.Function) api.Function {
			return api.Function{Name: f.Name, File: s.shown(f.File), Line: f.Line}
		})
	}
	return tests
}

// newlySkipped returns the tests that a change has turned off, since one that is skipped cannot show that it is broken.
// A module that skips itself, as with pytest.importorskip, leaves no entry at all.
func newlySkipped(before, after *record.Record) []*record.Test {
	now := after.ByID()
	hasEntries := map[fspath.Rel]bool{}
	for _, test := range after.Tests {
		hasEntries[test.File] = true
	}
	isOff := func(test *record.Test) bool {
		if entry := now[test.ID]; entry != nil {
			return entry.Outcome == record.Skipped
		}
		_, fileExists := after.Files[test.File]
		return fileExists && !hasEntries[test.File]
	}
	return slices.DeleteFunc(slices.Clone(before.Tests), func(test *record.Test) bool {
		return test.Subject != record.OneTest || test.Outcome != record.Passed || !isOff(test)
	})
}

// keep saves the new record: the next run may find the change on disk.
func (s *session) keep(r *record.Record, v verdicts) {
	// An import is tried only while its file differs from the record, so no later run may go on from the state that it broke.
	breaksImport := slices.ContainsFunc(v.broken, func(test *record.Test) bool { return test.Subject == record.Import })
	switch {
	case breaksImport && (s.job.Change == nil || s.job.Resumes):
	case s.job.Change != nil:
		s.logUnsaved(s.store.Save(r, s.final.Read))
	default:
		r.StillBroken = lists.Map(v.broken, func(test *record.Test) string { return test.ID })
		s.logUnsaved(s.store.SaveLatest(s.job.Dir, r, s.final.Read))
	}
}

func (s *session) logUnsaved(err error) {
	if err != nil {
		s.job.Log.Warn().Err(err).Msg("the record of the tests could not be saved")
	}
}
