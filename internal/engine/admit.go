package engine

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
)

// Task is a request that has been read, and either refused or found fit for checking.
type Task struct {
	started time.Time
	author  proposal.Author
	setting check.Setting
	outcome report.Outcome
	// patch is nil when the targets are to be checked as they are.
	patch   *patch.Patch
	targets []string
	// applied says that the patch is on disk already.
	applied bool
}

// Admit checks a request's arguments and applies its patch in memory. It reads only the files that the patch names.
func (v *Validator) Admit(req Request) *Task {
	t := &Task{started: time.Now(), author: req.Author, applied: req.AlreadyApplied}
	t.outcome = report.Outcome{
		RequestID: cmp.Or(req.RequestID, uuid.NewString()), Root: req.Root, MaxFindings: req.MaxFindings,
		AlreadyApplied: req.AlreadyApplied, Notes: slices.Clone(req.Notes),
	}
	if err := t.admit(v, req); err != nil {
		t.fail(err)
	}
	return t
}

// Refused reports whether the task has its answer already, and needs no workspace.
func (t *Task) Refused() bool { return t.outcome.Stop != nil }

// Root returns the real path of the workspace of a task that was not refused.
func (t *Task) Root() string { return t.outcome.Root }

// Deadline is when the task runs out of time, waiting for its workspace included.
func (t *Task) Deadline() time.Time { return t.started.Add(t.setting.Config.RequestTimeout()) }

func (t *Task) admit(v *Validator, req Request) error {
	root, rootErr := v.resolveRoot(req.Target)
	t.outcome.Root = cmp.Or(root, req.Root)
	var configErr error
	t.setting, configErr = v.configure(req.Target, root)
	t.outcome.Config = t.setting.Config
	if err := cmp.Or(t.chooseModes(req), rootErr); err != nil {
		return err
	}

	err := t.readTargets(req)
	switch kind := classify(err).Kind; {
	case configErr == nil, err != nil && (kind == report.KindRequest || kind == report.KindSecurity || kind == report.KindPatch):
		if err != nil {
			return err
		}
	case err != nil, !errors.Is(configErr, config.ErrSyntax), t.patchedProject() == nil:
		return stop(report.KindHumanReview, "The configuration was refused: %v", configErr)
	}
	return t.checkPatchedProject(v, req.Target, configErr != nil)
}

func (t *Task) chooseModes(req Request) error {
	cfg := t.setting.Config
	t.outcome.Mode, t.outcome.SafetyMode = cfg.DefaultMode, cfg.DefaultSafetyMode
	mode, modeErr := config.ParseMode(cmp.Or(req.Mode, string(cfg.DefaultMode)))
	if modeErr == nil {
		t.outcome.Mode = mode
	}
	safety, safetyErr := config.ParseSafetyMode(cmp.Or(req.SafetyMode, string(cfg.DefaultSafetyMode)))
	if safetyErr == nil {
		t.outcome.SafetyMode = safety
	}
	switch err := cmp.Or(modeErr, safetyErr); {
	case err != nil:
		return stop(report.KindRequest, "Bad argument: %v.", err)
	case safety == config.ApplySafeFixes:
		t.outcome.PermissionDecisions = append(t.outcome.PermissionDecisions, "refused apply_safe_fixes")
		return stop(report.KindRequest, "apply_safe_fixes is refused, since a validation never writes in the workspace. Use preview_safe_fixes.")
	case req.MaxFindings != nil && *req.MaxFindings < 0:
		return stop(report.KindRequest, "max_findings is %d, and must not be negative.", *req.MaxFindings)
	}
	return nil
}

// readTargets sets the targets and the patch. Every path is judged before any is read.
func (t *Task) readTargets(req Request) error {
	if err := t.checkPaths(req.ChangedFiles); err != nil {
		return err
	}
	named := cleaned(req.ChangedFiles)
	if req.Patch == nil && req.Edits == nil {
		return t.readAsIs(named)
	}

	draft, err := t.parse(req)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.checkPaths(draft.Sources()), t.checkPaths(draft.Targets())); err != nil {
		return err
	}
	t.targets = draft.Targets()
	if len(named) > 0 && !slices.Equal(named, t.targets) && !slices.Equal(named, cleaned(slices.Concat(t.targets, draft.Sources()))) {
		return mismatch(named, t.targets)
	}

	t.patch, err = t.fit(draft)
	return err
}

func (t *Task) readAsIs(named []string) error {
	if t.applied {
		return stop(report.KindRequest, "already_applied needs the patch that was applied, in patch_unified_diff or edits.")
	}
	if len(named) == 0 {
		return stop(report.KindRequest, "There is nothing to check. Give edits or patch_unified_diff, or changed_files to check files as they are.")
	}
	t.targets = named
	for _, rel := range named {
		if _, err := (project.Project{Root: fspath.Abs(t.Root()), Config: t.setting.Config}).ReadTarget(fspath.Rel(rel)); errors.Is(err, fs.ErrNotExist) {
			return stop(report.KindRequest, "changed_files names %s, which does not exist, and no patch creates it.", rel)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) checkPaths(paths []string) error {
	cfg := t.setting.Config
	t.outcome.ChangedFiles = len(paths)
	if len(paths) > cfg.MaxChangedFiles {
		return &config.LimitError{Subject: "The number of changed files", Key: "max_changed_files", Limit: int64(cfg.MaxChangedFiles)}
	}
	if err := patch.CheckPaths(paths); err != nil {
		return err
	}
	for _, path := range paths {
		if err := (project.Project{Root: fspath.Abs(t.Root()), Config: cfg}).CheckTarget(fspath.Rel(patch.Clean(path))); err != nil {
			return err
		}
	}
	return nil
}

func cleaned(paths []string) []string {
	clean := make([]string, len(paths))
	for i, path := range paths {
		clean[i] = patch.Clean(path)
	}
	slices.Sort(clean)
	return slices.Compact(clean)
}

func mismatch(named, targets []string) error {
	without := func(paths, others []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(others, path) })
	}
	extra, unused := without(targets, named), without(named, targets)
	refusal := stop(report.KindSecurity, "changed_files must equal the patch's targets, or be left out.")
	if len(extra) > 0 {
		refusal.Detail += " The patch also touches " + strings.Join(extra, ", ") + "."
	}
	if len(unused) > 0 {
		refusal.Detail += " The patch does not touch " + strings.Join(unused, ", ") + "."
	}
	refusal.Files = slices.Concat(extra, unused)
	return refusal
}

// patchedProject returns the change that writes the root's pyproject.toml, or nil.
func (t *Task) patchedProject() *patch.Change {
	if t.patch != nil {
		for i, change := range t.patch.Changes {
			if change.NewPath == "pyproject.toml" {
				return &t.patch.Changes[i]
			}
		}
	}
	return nil
}

// checkPatchedProject refuses a patch that would make every later request fail on its pyproject.toml.
// If the patch mends that file, its settings take effect now, since they may name secrets.
func (t *Task) checkPatchedProject(v *Validator, target Target, mends bool) error {
	change := t.patchedProject()
	if change == nil {
		return nil
	}
	cfg, err := t.setting.Config.WithProject(change.New)
	if err != nil {
		refusal := stop(report.KindPatch, "With the patch, pyproject.toml would be refused: %v", err)
		refusal.Files = []string{change.NewPath}
		return refusal
	}
	if mends {
		t.setting.Config, t.outcome.Config = cfg, cfg
		t.setting.Tools = v.tools.Find(target.Caller.Environ, t.Root(), cfg)
		return t.checkPaths(t.targets)
	}
	return nil
}
