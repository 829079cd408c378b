package verify

import (
	"context"
	"time"

	"shadowlens/internal/api"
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
	sh.finish(&command)
	return command, err
}

func (j *job) runTests(ctx context.Context, sh shell, runner suite.Runner, show func(api.Progress)) (api.Command, error) {
	p := j.plan
	scratch, err := rundir.NewScratch(j.opts.RuntimeDir, "tests")
	if err != nil {
		return api.Command{}, err
	}
	defer j.remove(scratch)
	shown := time.Now()
	job := &suite.Job{
		Project: suite.Project{Dir: p.dir, Config: p.config, Environ: p.environ},
		Scratch: scratch.Dir, Shell: sh.confinedTo(scratch.Dir).runWith, Log: j.opts.Log,
		Confined: p.confined, Resumes: p.unasked, OnlyRecord: p.onlyRecord,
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
	} else if p.unasked || p.affected && len(p.applied) > 0 {
		job.Change = &suite.Change{Before: sh.replica.ReverseOverlay(p.applied)}
	}
	if p.affected {
		return runner.RunAffected(ctx, job)
	}
	return runner.RunAll(ctx, job)
}
