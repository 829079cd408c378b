package testrun

import (
	"cmp"
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/python/testrun/impact"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/suite"
)

// retryBudget bounds the recorded time of the old failures that are tried again on every run.
const retryBudget = 2 * time.Second

// baseline is what a change is compared with.
type baseline struct {
	// record is nil if nothing is known.
	record *record.Record
	tree   impact.Tree
	// state is nil if the files can no longer be had.
	state *state
	// justFailed holds the tests that have failed there during this run.
	justFailed map[string]bool
}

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
	u, err := s.update(ctx, "running the affected tests", base.record, base.tree, s.final, extra)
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

// latestBaseline returns the state of the workspace's last run without a change, and the old failures to try again.
func (s *session) latestBaseline() (base *baseline, retry []*record.Test) {
	base = &baseline{record: s.store.Latest(s.job.Dir)}
	if base.record == nil {
		// Another worktree's record saves time, but is no earlier state of this one.
		if base.record = s.store.Nearest(record.State{Files: s.final.Files, Packages: s.packages}); base.record == nil {
			return base, nil
		}
		base.record.StillBroken = nil
	}
	base.tree = s.treeOf(base.record)
	overlay := suite.Overlay{}
	base.state = &state{Tree: base.tree, overlay: overlay}
	for _, file := range record.ChangedFiles(base.tree.Files, s.final.Files) {
		overlay[file] = nil
		if base.tree.Has(file) {
			content, err := base.tree.Read(file)
			overlay[file] = &suite.File{Content: content, Executable: osutil.CanExecute(s.original.Join(file))}
			if err != nil {
				base.state = nil
			}
		}
	}
	retry = sample(base.record.Failures())
	for _, test := range base.record.Failures() {
		if slices.Contains(base.record.StillBroken, test.ID) {
			retry = append(retry, test)
		}
	}
	return base, retry
}

// recordBaseline brings the record up to the state before a change.
// A recorded failure may have come from outside, as from a database that was down. Then its reach is too short, so some are tried again.
func (s *session) recordBaseline(ctx context.Context, before *state) (*baseline, error) {
	base := &baseline{tree: before.Tree, state: before, justFailed: map[string]bool{}}
	base.record = s.store.Nearest(record.State{Files: before.Files, Packages: s.packages})
	from := before.Tree
	var retry []*record.Test
	if base.record != nil {
		from = s.treeOf(base.record)
		retry = sample(base.record.Failures())
		if len(retry)+len(s.changedVariables(base.record))+len(record.ChangedFiles(from.Files, before.Files)) == 0 && !base.record.IsIncomplete() {
			s.startLatest(base)
			return base, nil
		}
	}
	for {
		u, err := s.update(ctx, "recording the tests without the change", base.record, from, before, retry)
		if err != nil {
			return nil, err
		}
		base.record = u.record
		if u.pass != nil {
			for _, test := range u.pass.Failures() {
				base.justFailed[test.ID] = true
			}
		}
		hasRecovered := slices.ContainsFunc(retry, func(test *record.Test) bool { return !base.justFailed[test.ID] })
		retry = slices.DeleteFunc(base.record.Failures(), func(test *record.Test) bool { return base.justFailed[test.ID] || test.Hung })
		from = before.Tree
		if !hasRecovered || len(retry) == 0 {
			s.logUnsaved(s.store.Save(base.record, before.Read))
			s.startLatest(base)
			return base, nil
		}
	}
}

// startLatest gives a workspace's first run without a change something to compare with.
func (s *session) startLatest(base *baseline) {
	if !s.store.HasLatest(s.job.Dir) {
		s.logUnsaved(s.store.SaveLatest(s.job.Dir, base.record, base.tree.Read))
	}
}

// sample returns the quickest failures that fit the budget, and at least one. It leaves out those that hang.
func sample(failures []*record.Test) []*record.Test {
	failures = slices.DeleteFunc(failures, func(test *record.Test) bool { return test.Hung })
	slices.SortStableFunc(failures, func(a, b *record.Test) int { return cmp.Compare(a.Duration, b.Duration) })
	var total time.Duration
	for i, test := range failures {
		if total += test.Duration; total > retryBudget && i > 0 {
			return failures[:i]
		}
	}
	return failures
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
	var suspects []*record.Test
	for _, test := range u.pass.Failures() {
		earlier := cmp.Or(recorded[test.ID], collectionFailure(base.record, test))
		switch {
		case slices.Contains(base.record.StillBroken, test.ID) && s.job.Change == nil:
			v.broken = append(v.broken, test)
		case earlier.Failed() && (base.justFailed[earlier.ID] || s.job.Change == nil || earlier.Hung):
			v.failedBefore = append(v.failedBefore, test)
		case base.state == nil || u.pass.exit.TimedOut:
			v.broken = append(v.broken, test)
		default:
			suspects = append(suspects, test)
		}
	}
	t := trial{session: s, first: u.pass, before: base.state, recorded: recorded, limits: limitsOf(base.record), verdicts: v}
	return t.judge(ctx, suspects)
}

// summarize also corrects the new record by the verdicts.
func (s *session) summarize(base *baseline, u *update, v verdicts) *api.Tests {
	now := u.record.ByID()
	for _, test := range slices.Concat(v.flaky, v.needFile) {
		if kept := now[test.ID]; kept != nil {
			kept.Outcome = record.Passed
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
	}
	if len(v.broken) == 0 || !u.pass.isCutShort {
		tests.Untested = lists.Map(u.selection.Untested(u.record), func(f impact.Function) api.Function {
			return api.Function{Name: f.Name, File: s.shown(f.File), Line: f.Line}
		})
	}
	return tests
}

// keep saves the new record: the next run may find the change on disk.
func (s *session) keep(r *record.Record, v verdicts) {
	if s.job.Change != nil {
		s.logUnsaved(s.store.Save(r, s.final.Read))
		return
	}
	r.StillBroken = lists.Map(v.broken, func(test *record.Test) string { return test.ID })
	// An import is tried only while its file differs from the record, so the state that it broke must not become the baseline.
	if !slices.ContainsFunc(v.broken, func(test *record.Test) bool { return test.Subject == record.Import }) {
		s.logUnsaved(s.store.SaveLatest(s.job.Dir, r, s.final.Read))
	}
}

func (s *session) logUnsaved(err error) {
	if err != nil {
		s.job.Log.Warn().Err(err).Msg("the record of the tests could not be saved")
	}
}
