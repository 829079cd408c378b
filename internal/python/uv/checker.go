package uv

import (
	"context"
	"errors"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

const (
	// Name is the source of uv's findings.
	Name finding.Source = "uv"
	// Program is the name of uv's executable.
	Program toolchain.Tool = "uv"
	// Version is the pinned version.
	Version = "0.12.21"
)

// Checker is uv, as a value in the list of checkers.
type Checker struct{}

// Spec implements check.Checker.
func (Checker) Spec() check.Spec {
	return check.Spec{
		Name:    Name,
		Kind:    api.KindDependency,
		Files:   project.FileTypes{Locks: []string{lockName}},
		Package: toolchain.Package{Registry: toolchain.PyPI, Name: "uv", Version: Version, Tools: []toolchain.Tool{Program}},
	}
}

// Open implements check.Checker.
func (Checker) Open(host check.Host) check.Session { return session{runtimeDir: host.RuntimeDir} }

// Inspect implements check.Checker. Uv has no configuration that can be judged without running it.
func (Checker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}

// session keeps nothing between checks.
type session struct{ runtimeDir fspath.Abs }

func (s session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	switch {
	case len(lockedProjects(job.After.Read, job.Changed)) == 0:
		return check.Answer{Reason: "the patch touches no locked project"}, nil
	case job.Mode == config.Quick:
		return check.Answer{Reason: "quick mode leaves uv.lock unchecked"}, nil
	}

	answer := check.Answer{Required: true, Reason: "the patch touches a locked project", Scope: api.ScopeReachable, WholeFile: true}
	after, err := s.run(ctx, job, job.After, &answer)
	if err != nil {
		return answer, err
	}
	answer.After = after.Findings
	if !job.AsIs && (after.Skipped == "" || len(after.Findings) > 0) {
		before, err := s.run(ctx, job, job.Before, &answer)
		if err != nil {
			return answer, err
		}
		answer.Before = before.Findings
	}
	if after.Skipped != "" {
		answer.Required = false
		answer.Partial = true
		answer.Reason = "skipped: " + after.Skipped
		answer.Notes = []api.Note{{Code: "uv_skipped", Text: after.Skipped}}
	}
	if after.Record != nil {
		answer.Checked = job.Touched(func(path fspath.Abs) bool { return path.Base() == lockName || path.Base() == manifestName })
	}
	return answer, nil
}

func (s session) run(ctx context.Context, job *check.Job, snapshot *vfs.Snapshot, answer *check.Answer) (Result, error) {
	scratch, err := rundir.NewScratch(s.runtimeDir, "uv")
	if err != nil {
		return Result{}, err
	}
	result, err := Check(ctx, job.Tools, Job{
		Tree: snapshot, Changed: job.Changed, Scratch: scratch.Dir,
		Offline: job.Config.UVOffline, Timeout: job.Config.SubprocessTimeout(),
	})
	if result.Record != nil {
		answer.Commands = append(answer.Commands, *result.Record)
	}
	return result, errors.Join(err, scratch.Remove())
}
