// Package uv asks the real uv whether a lock file is current, without letting it run anything of the project's.
package uv

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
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
		Files:   project.FileTypes{Settings: []string{settingsName, pinName}, Locks: []string{lockName}},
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
	changes, err := changesOf(ctx, job)
	if err != nil || len(changes) == 0 {
		return check.Answer{Reason: "the patch touches no locked project"}, err
	}
	answer := check.Answer{Skipped: map[fspath.Abs]string{}}
	if job.Mode == config.Quick {
		answer.Reason = "quick mode leaves uv.lock unchecked"
		for _, c := range changes {
			skip(&answer, c.files, answer.Reason)
		}
		return answer, nil
	}

	answer.Scope = api.ScopeReachable
	answer.WholeFile = true
	for _, c := range changes {
		if err := s.compare(ctx, job, c, &answer); err != nil {
			answer.Required = true
			return answer, err
		}
	}
	if answer.Required {
		answer.Reason = "the patch touches a locked project"
	}
	// A file that bears on two locks is checked only if both were.
	answer.Checked = slices.DeleteFunc(answer.Checked, func(path fspath.Abs) bool { return answer.Skipped[path] != "" })
	return answer, nil
}

// compare adds what uv says of one lock, with the patch and without it, to the answer.
func (s session) compare(ctx context.Context, job *check.Job, c change, answer *check.Answer) error {
	after, err := s.judge(ctx, job, c.after, answer)
	if err != nil {
		return err
	}
	answer.Notes = append(answer.Notes, after.notes...)
	if after.skipped != "" {
		answer.Reason = "skipped: " + after.skipped
		answer.Notes = append(answer.Notes, api.Note{Code: noteSkipped, Text: after.skipped})
		skip(answer, c.files, after.skipped)
		return nil
	}

	var before verdict
	if !job.AsIs && c.before.isLocked() {
		if before, err = s.judge(ctx, job, c.before, answer); err != nil {
			return err
		}
	}
	if c.after.isLocked() {
		for i := range before.findings {
			before.findings[i].File = job.After.Rel(c.after.lock) // The patch may have moved the lock.
		}
	}
	answer.Required = true
	answer.Before = append(answer.Before, before.findings...)
	answer.After = append(answer.After, after.findings...)
	if doubt := c.doubt(before, after); doubt != "" {
		answer.Notes = append(answer.Notes, api.Note{Code: noteSkipped, Text: doubt})
		skip(answer, c.files, doubt)
	}
	// Uv looks at no code, so a source file is never checked by it.
	answer.Checked = append(answer.Checked, slices.DeleteFunc(slices.Clone(c.files), func(path fspath.Abs) bool {
		return job.Files.IsSource(path.Base())
	})...)
	return nil
}

// doubt says why a patch that introduces no finding may break the lock all the same, or returns "".
func (c change) doubt(before, after verdict) string {
	switch pin := c.after.pin; {
	case len(finding.Compare(before.findings, after.findings, nil).Introduced) > 0:
		return ""
	case after.fails:
		return c.after.name(c.after.lock) + " fails uv's check without the patch too, which can hide what the patch does to it"
	case pin.request != "" && pin.version() == "" && !c.keepsPython():
		return pin.origin + " names no version, so its Python was not held against requires-python"
	}
	return ""
}

// keepsPython reports whether the patch leaves the pin, and what the project requires of Python, as they were.
func (c change) keepsPython() bool {
	return c.before != nil && c.before.pin == c.after.pin && !slices.ContainsFunc(c.after.members, func(dir fspath.Abs) bool {
		return c.before.manifests[dir].Text("project", "requires-python") != c.after.manifests[dir].Text("project", "requires-python")
	})
}

func skip(answer *check.Answer, files []fspath.Abs, reason string) {
	for _, path := range files {
		answer.Skipped[path] = reason
	}
}

// judge gives uv's verdict on one side, and adds uv's last run to the answer.
func (s session) judge(ctx context.Context, job *check.Job, p *lockedProject, answer *check.Answer) (verdict, error) {
	scratch, err := rundir.NewScratch(s.runtimeDir, "uv")
	if err != nil {
		return verdict{}, err
	}
	r := runner{env: job.Env, project: p, scratch: osutil.RealPath(scratch.Dir)} // This is the path that uv will quote.
	v, err := judge(ctx, &r)
	if r.record != nil {
		answer.Commands = append(answer.Commands, *r.record)
	}
	return v, errors.Join(err, scratch.Remove())
}
