package verify

import (
	"context"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/suite"
)

// stepInterval is the least time between two reports of a test runner's progress.
const stepInterval = time.Second

// runCommand runs one command of a profile, through the language if that knows it for a test runner.
func (j *job) runCommand(ctx context.Context, sh shell, text string, show func(api.Progress)) (command api.Command, err error) {
	if runner := j.opts.Language.Recognize(text); runner != nil {
		command, err = j.runTests(ctx, sh, runner, show)
	} else {
		var exit suite.Exit
		exit, err = sh.run(ctx, text)
		command = exit.Report
	}
	if command.Status != api.Failed {
		command.Tail = nil
		command.Truncated = false
	}
	command.Failures = sh.cleanFailures(command.Failures)
	if tests := command.Tests; tests != nil {
		for _, list := range []*[]api.TestFailure{&tests.Broken, &tests.FailedBefore, &tests.Fixed, &tests.Flaky} {
			*list = sh.cleanFailures(*list)
		}
		tests.Untested = lists.Map(tests.Untested, func(f api.Function) api.Function {
			return api.Function{Name: sh.clean(f.Name), File: sh.clean(f.File), Line: f.Line}
		})
		tests.WhyAll = sh.clean(tests.WhyAll)
	}
	return command, err
}

func (s shell) cleanFailures(failures []api.TestFailure) (cleaned []api.TestFailure) {
	for _, f := range failures {
		f.ID = s.clean(f.ID)
		f.Test = s.clean(f.Test)
		f.File = s.clean(f.File)
		f.Message = s.clean(f.Message)
		cleaned = append(cleaned, f)
	}
	return cleaned
}

func (j *job) runTests(ctx context.Context, sh shell, runner suite.Runner, show func(api.Progress)) (api.Command, error) {
	p := j.plan
	scratch, err := rundir.NewScratch(j.opts.RuntimeDir, "tests")
	if err != nil {
		return api.Command{}, err
	}
	defer func() {
		if err := scratch.Remove(); err != nil {
			j.opts.Log.Warn().Err(err).Msg("the recorder's directory was not removed")
		}
	}()
	shown := time.Now()
	job := &suite.Job{
		Project: suite.Project{Dir: p.dir, Config: p.config, Environ: p.environ},
		Scratch: scratch.Dir, Shell: sh.runWith, Log: j.opts.Log,
		Progress: func(message string, done, total int) {
			if time.Since(shown) >= stepInterval {
				shown = time.Now()
				show(api.Progress{Message: message, Done: done, Total: total})
			}
		},
	}
	if sh.replica != nil {
		job.Copy = sh.replica
	}
	if p.patched() {
		job.Change = &suite.Change{After: sh.replica.Overlay(p.changes)}
	}
	if p.affected {
		return runner.RunAffected(ctx, job)
	}
	return runner.RunAll(ctx, job)
}
