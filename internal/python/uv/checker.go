package uv

import (
	"context"
	"errors"
	"path/filepath"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// Checker runs uv. It keeps nothing between checks.
type Checker struct {
	RuntimeDir string
}

// Tool names the checker.
func (Checker) Tool() finding.Source { return finding.UV }

// Check compares the two sides of a job.
func (c Checker) Check(ctx context.Context, job *check.Job) (check.Result, error) {
	switch {
	case !Applies(job.After.Root(), job.After.Read, job.Changed):
		return check.Result{Reason: "the patch touches no locked project"}, nil
	case job.Mode == config.Quick:
		return check.Result{Reason: "quick mode leaves uv.lock unchecked"}, nil
	}
	result := check.Result{Required: true, Reason: "the patch touches a locked project", Scope: api.ScopeReachable}
	after, err := c.run(ctx, job, job.After, &result)
	if err != nil {
		return result, err
	}
	var before Result
	if !job.AsIs && (after.Skipped == "" || len(after.Findings) > 0) {
		if before, err = c.run(ctx, job, job.Before, &result); err != nil {
			return result, err
		}
	}
	if after.Skipped != "" {
		result.Required, result.Reason = false, "skipped: "+after.Skipped
		result.Notes = []api.Note{{Code: "uv_skipped", Text: after.Skipped}}
	}
	// A finding is about a lock as a whole, so no edit to the lock's lines can move it.
	result.Difference = finding.Compare(before.Findings, after.Findings, nil)
	if after.Skipped != "" {
		result.Fixed = nil // not judged is not fixed
	}
	for _, path := range job.Changed {
		if name := filepath.Base(path); after.Record != nil && (name == "uv.lock" || name == "pyproject.toml") {
			result.Checked = append(result.Checked, path)
		}
	}
	return result, nil
}

func (c Checker) run(ctx context.Context, job *check.Job, snapshot *vfs.Snapshot, result *check.Result) (Result, error) {
	scratch, err := rundir.NewScratch(fspath.Abs(c.RuntimeDir), "uv")
	if err != nil {
		return Result{}, err
	}
	answer, err := Check(ctx, job.Tools, Job{
		Tree: snapshot, Changed: job.Changed, Scratch: scratch.Dir.OS(),
		Offline: job.Config.UVOffline, Timeout: job.Config.SubprocessTimeout(),
	})
	if answer.Record != nil {
		result.Commands = append(result.Commands, *answer.Record)
	}
	return answer, errors.Join(err, scratch.Remove())
}
