package testrun

import (
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/suite"
)

// RunAll implements suite.Runner.
func (r *runner) RunAll(ctx context.Context, job *suite.Job) (api.Command, error) {
	s, err := r.newSession(job, job.Scratch)
	if err != nil {
		return api.Command{}, err
	}
	// A whole run may have coverage on, which the record had not.
	l := limitsOf(s.store.Newest())
	l.factor *= 3
	first, err := s.run(ctx, "running the tests", recorder.Request{}, l)
	if err != nil {
		return api.Command{}, err
	}
	failed := first.exit.Code != 0
	failures := slices.DeleteFunc(first.Failures(), func(t *record.Test) bool { return t.ID == outsideTests || t.ID == exitStatus })
	if len(first.Collected)+len(failures) == 0 {
		return s.report(first, nil, failed), nil
	}
	v := verdicts{broken: failures}
	if job.Change != nil && len(failures) > 0 && !first.exit.TimedOut {
		t := trial{session: s, first: first, before: s.stateOf(job.Change.Before), limits: limitsOf(&first.Record)}
		if v, err = t.judge(ctx, failures); err != nil {
			return api.Command{}, err
		}
	}
	tests := &api.Tests{
		Total: len(first.Collected), Ran: first.Count(),
		Broken: s.failures(v.broken), FailedBefore: s.failures(v.failedBefore), Flaky: s.failures(v.flaky),
	}
	report := s.report(first, tests, failed)
	if len(failures) > 0 && len(v.broken) == 0 {
		report.Failures = nil
	}
	return report, s.restore(ctx)
}
