package batch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/python"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/staged"
	"shadowlens/internal/vfs"
)

// session checks one workspace.
type session struct {
	*checker
	host  check.Host
	stage *staged.Stage
	// recent holds the outcomes of the latest runs.
	recent lists.Recent[remembered]
}

func (s *session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	if len(s.tool.configuredDirs(job.After)) == 0 && s.tool.settingsFor(job.Before, job.Root).file == "" {
		return check.Unconcerned(), nil // the patch takes the last call out of the scripts
	}
	dirs := lists.Union(s.tool.configuredDirs(job.Before), s.tool.configuredDirs(job.After))
	isConfig := s.configTest(job, dirs)
	changesCalls := func(dir fspath.Abs) bool {
		return !reflect.DeepEqual(s.tool.callsIn(job.Before, dir), s.tool.callsIn(job.After, dir))
	}
	if !job.Differs(isConfig) && !job.Differs(python.IsImportable) && !job.Touches(s.isCode) && !slices.ContainsFunc(dirs, changesCalls) {
		return check.Unconcerned(), nil
	}
	answer := check.Answer{Required: true, Reason: python.TouchesCode, Scope: api.ScopeWorkspace}
	program, err := owned.Find(ctx, s.environments, job.Env, string(s.tool.Name))
	if err != nil {
		return answer, err
	}
	if answer.Version, err = s.versions.Of(ctx, s.host, program); err != nil {
		return answer, err
	}
	job.Progress(fmt.Sprint("Running ", s.tool.Name), 0, 0)
	a := &attempt{job: job, host: s.host, program: program}
	before, after, err := s.checkBoth(ctx, a, dirs, &answer)
	answer.Commands = a.records
	if err != nil {
		return answer, err
	}

	answer.Before = before.findings
	answer.After = after.findings
	answer.Checked = lists.Union(before.checked, after.checked, job.Touched(isConfig))
	answer.Covered = job.Touched(python.CountsByPresence)
	answer.Skipped = map[fspath.Abs]string{}
	for _, path := range job.Touched(s.isCode) {
		if _, err := job.After.File(path); err == nil && !slices.Contains(after.checked, path) {
			answer.Checked = slices.DeleteFunc(answer.Checked, func(checked fspath.Abs) bool { return checked == path })
			answer.Skipped[path] = "the project does not have it check the file"
		}
	}
	if job.AsIs {
		answer.Scope = api.ScopeChangedFiles
		answer.Checked = job.Touched(func(path fspath.Abs) bool { return slices.Contains(answer.Checked, path) })
		answer.After = lists.Filter(answer.After, job.InChanged)
	}
	return answer, nil
}

func (s *session) isCode(path fspath.Abs) bool {
	return python.IsSource(path) || s.tool.files().IsDocument(path.Base())
}

// configTest returns a test for the files that can change what the tool says of others.
func (s *session) configTest(job *check.Job, dirs []fspath.Abs) func(fspath.Abs) bool {
	var data []fspath.Abs
	for _, dir := range dirs {
		data = append(data, s.tool.settingsFor(job.After, dir).paths(s.tool.DataKeys)...)
	}
	return func(path fspath.Abs) bool { return s.tool.files().IsConfig(path.Base()) || slices.Contains(data, path) }
}

// checkBoth checks the two sides, and says who is to blame if the tool refuses one.
func (s *session) checkBoth(ctx context.Context, a *attempt, dirs []fspath.Abs, answer *check.Answer) (before, after outcome, err error) {
	job := a.job
	var oldErr error
	if !job.AsIs {
		if before, oldErr = s.checkSide(ctx, a, job.Before, dirs); oldErr != nil && !isRefusal(oldErr) {
			return before, after, oldErr
		}
	}
	after, err = s.checkSide(ctx, a, job.After, dirs)
	refusal, refused := errors.AsType[*RefusalError](err)
	switch {
	case refused && (oldErr != nil || job.AsIs):
		err = &check.NotRunError{Reason: "it fails on the project as it is: " + refusal.Reason}
	case refused && refusal.BlamesSettings:
		err = job.ValidateConfigs(s.tool.Name, check.Configuration{}, check.Configuration{Fault: refusal, FaultFile: refusal.file})
	case refused:
		err = fmt.Errorf("%s did not finish: %w", s.tool.Name, refusal)
	case err == nil && oldErr != nil:
		answer.Notes = append(answer.Notes, check.ConfigFixedNote(s.tool.Name))
		// If it refuses again, the patch brings what the settings need. No finding is then known to be old.
		if before, err = s.checkSide(ctx, a, s.withPatchedSettings(job, dirs), dirs); isRefusal(err) {
			err = nil
		}
	}
	return before, after, err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*RefusalError](err)
	return refused
}

// withPatchedSettings returns the original code under the patched side's settings.
func (s *session) withPatchedSettings(job *check.Job, dirs []fspath.Abs) *vfs.Snapshot {
	return job.Before.With(lists.Map(job.Touched(s.configTest(job, dirs)), func(path fspath.Abs) vfs.Edit {
		file, _ := job.After.File(path) // nil deletes it
		return vfs.Edit{Path: path, File: file}
	}))
}
