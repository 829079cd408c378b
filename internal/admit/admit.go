// Package admit reads a request: it judges the arguments and paths, and applies the patch in memory.
// It reads only the files that the patch names, and runs no checker.
package admit

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Rules is what admission must know beyond a request.
type Rules struct {
	// RuntimeDir is where shadowlens writes. No workspace may hold it.
	RuntimeDir fspath.Abs
	Files      project.FileTypes
}

// Task is a request that has been read, and either refused or found fit for checking.
type Task struct {
	// Project has no root if the root was refused. Its settings are the best that could be read.
	project.Project
	// Result is not finished. A refused task has its Failure.
	Result api.Result
	// Patch is nil when the targets are to be checked as they are.
	Patch   *patch.Patch
	Targets []fspath.Rel
	// Without holds the request's changes on disk that neither side is to have.
	Without []patch.Change
}

// Open finds a target's workspace and layers its settings: the environment's, the project's, and the request's.
// After either error the Project holds as much as could be read.
func (r Rules) Open(target api.Target) (p project.Project, rootErr, configErr error) {
	environ := target.Caller.Environ
	settings, environErr := config.FromEnviron(environ)
	p = project.Project{Config: settings, Files: r.Files}

	root, rootErr := project.Locate(target.Root, target.Caller.Dir, environ)
	if rootErr == nil {
		rootErr = project.CheckRoot(root, r.RuntimeDir, environ)
	}
	var projectErr error
	if rootErr == nil {
		p, projectErr = project.Open(root, settings, r.Files)
	}
	var overridesErr error
	p.Config, overridesErr = p.Config.WithOverrides(target.Overrides)
	// The project's error comes last, since a patch may fix that but nothing else.
	return p, rootErr, cmp.Or(environErr, overridesErr, projectErr)
}

// Admit checks a request's arguments and applies its patch in memory.
func (r Rules) Admit(req api.Request) *Task {
	t := &Task{Result: api.NewResult(req), Without: req.Without}
	if err := t.admit(r, req); err != nil {
		Fail(&t.Result, err)
	}
	return t
}

// Refused reports whether the task has its answer already, and needs no checker.
func (t *Task) Refused() bool { return t.Result.Failure != nil }

func (t *Task) admit(rules Rules, req api.Request) error {
	var rootErr, configErr error
	t.Project, rootErr, configErr = rules.Open(req.Target)
	t.Result.Root = cmp.Or(t.Root.OS(), req.Root)
	if err := cmp.Or(t.chooseModes(req), rootErr, checkBaseArguments(req)); err != nil {
		return err
	}

	err := t.readTargets(req)
	if err != nil && (configErr == nil || isCallersFault(err)) {
		return err
	}
	mayFix := err == nil && errors.Is(configErr, config.ErrSyntax) && t.settingsChange() != nil
	if configErr != nil && !mayFix {
		return api.Failf(api.InvalidConfig, "The configuration was refused: %v", configErr)
	}
	return t.checkPatchedSettings(mayFix)
}

// isCallersFault reports whether the request itself is wrong, which matters more than a fault in the settings.
func isCallersFault(err error) bool {
	return Classify(err).Kind().Precedence() <= api.KindPatch.Precedence()
}

func (t *Task) chooseModes(req api.Request) error {
	t.Result.Mode = config.Mode(cmp.Or(req.Mode, string(t.Config.DefaultMode)))
	t.Result.SafetyMode = config.SafetyMode(cmp.Or(req.SafetyMode, string(t.Config.DefaultSafetyMode)))
	_, modeErr := config.ParseMode(string(t.Result.Mode))
	_, safetyErr := config.ParseSafetyMode(string(t.Result.SafetyMode))
	switch err := cmp.Or(modeErr, safetyErr); {
	case err != nil:
		return api.Failf(api.BadArgument, "Bad argument: %v.", err)
	case t.Result.SafetyMode == config.ApplySafeFixes:
		t.Result.Audit.PermissionDecisions = append(t.Result.Audit.PermissionDecisions, "refused apply_safe_fixes")
		return api.Failf(api.BadArgument,
			"apply_safe_fixes is refused, since a validation never writes in the workspace. Use preview_safe_fixes.")
	case req.MaxFindings != nil && *req.MaxFindings < 0:
		return api.Failf(api.BadArgument, "max_findings is %d, and must not be negative.", *req.MaxFindings)
	}
	return nil
}

// readTargets sets the targets and the patch. Every path is judged before any is read.
func (t *Task) readTargets(req api.Request) error {
	req.ChangedFiles = lists.Map(req.ChangedFiles, func(name string) string { return fromOrigin(t.Root, req.Origin, name) })
	named := cleaned(req.ChangedFiles)
	if !req.HasPatch() && len(req.Outside) > 0 {
		t.Patch = &patch.Patch{}
		return nil
	}
	if !req.HasPatch() {
		if err := t.checkPaths(req.ChangedFiles); err != nil {
			return err
		}
		return t.readAsIs(named)
	}
	// Any of them may be vacated, for all that is known before the patch is read.
	if err := t.checkPaths(req.ChangedFiles, named...); err != nil {
		return err
	}
	draft, err := t.parse(req)
	if err != nil {
		return err
	}
	whole, err := t.putOnBase(draft, req.Base)
	if err != nil {
		return err
	}
	if err := t.checkDraft(whole); err != nil {
		return err
	}
	t.setTargets(whole.Targets())
	sources := draft.Sources()
	targets := draft.Targets()
	if len(named) > 0 && !slices.Equal(named, targets) && !slices.Equal(named, cleaned(slices.Concat(targets, sources))) {
		return mismatch(named, targets)
	}
	t.Patch, err = t.fit(whole)
	if misfit, ok := errors.AsType[*patch.Error](err); ok && len(req.Base) > 0 {
		return &patch.Error{File: misfit.File, Hunk: misfit.Hunk, Reason: "with the base proposal applied: " + misfit.Reason}
	}
	if err == nil && len(req.Changes) > 0 {
		// A small edit to a large file is a small patch, however it is sent. So is a deletion, which takes an envelope one line.
		written := lists.Filter(t.Patch.Changes, func(c patch.Change) bool { return c.NewPath != "" })
		return t.setPatchBytes(len(patch.Diff(written)))
	}
	return err
}

func (t *Task) checkDraft(draft *patch.Draft) error {
	return cmp.Or(t.checkPaths(draft.Sources()), t.checkPaths(draft.Targets(), draft.Vacated()...))
}

func (t *Task) setTargets(judged []string) {
	for _, path := range judged {
		t.Targets = append(t.Targets, fspath.Rel(path))
	}
}

func (t *Task) readAsIs(named []string) error {
	if t.Result.AlreadyApplied {
		return api.Failf(api.BadArgument, "already_applied needs the patch that was applied, in patch_unified_diff or edits.")
	}
	if len(named) == 0 {
		return api.Failf(api.BadArgument,
			"There is nothing to check. Give edits or patch_unified_diff, or changed_files to check files as they are.")
	}
	t.setTargets(named)
	for _, rel := range t.Targets {
		if _, err := t.ReadTarget(rel); errors.Is(err, fs.ErrNotExist) {
			return api.Failf(api.BadArgument, "changed_files names %s, which does not exist, and no patch creates it.", rel)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) checkPaths(paths []string, vacated ...string) error {
	t.Result.ChangedFiles = len(paths)
	if limit := t.Config.MaxChangedFiles; len(paths) > limit {
		return &config.LimitError{Subject: "The number of changed files", Key: "max_changed_files", Limit: int64(limit)}
	}
	if err := patch.CheckPaths(paths, vacated...); err != nil {
		return err
	}
	for _, path := range paths {
		if err := t.CheckTarget(fspath.Rel(patch.Clean(path))); err != nil {
			return err
		}
	}
	return nil
}

func cleaned(paths []string) []string { return lists.Union(lists.Map(paths, patch.Clean)) }

func mismatch(named, targets []string) error {
	without := func(paths, others []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(others, path) })
	}
	extra := without(targets, named)
	unused := without(named, targets)
	refusal := api.Failf(api.UnsafePath, "changed_files must equal the patch's targets, or be left out.")
	if len(extra) > 0 {
		refusal.Detail += " The patch also touches " + strings.Join(extra, ", ") + "."
	}
	if len(unused) > 0 {
		refusal.Detail += " The patch does not touch " + strings.Join(unused, ", ") + "."
	}
	return refusal.In(slices.Concat(extra, unused)...)
}
