package ruff

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// session lints one workspace. It has a mirror of its own, so that it can run beside the type checker.
type session struct {
	executables *Finder
	host        check.Host
	mirror      *mirror.Mirror
	clean       *cleanRuns
}

// side is a snapshot with its ruff configuration, which is nil if that does not load.
type side struct {
	snapshot *vfs.Snapshot
	ruff     Executable
	config   *Config
	state    check.Configuration
	findings []finding.Finding
	// opened holds the files in scope that ruff looked at, and unreadable those that could not be given to it.
	opened, unreadable []fspath.Abs
}

func (s session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	answer := check.Answer{Required: true, Reason: python.TouchesCode}
	if err := s.mirror.Create(); err != nil {
		return answer, err
	}
	ruff, unusable := s.executables.Find(ctx, s.host, job.Env) // it matters only once ruff proves to be needed
	options := OptionsFor(job.Env, s.mirror.Path(fspath.Top))
	options.Version = ruff.Version
	options.Remedy = ruff.whyNotOwn()
	options.KeepDefaults = ruff.isOwn
	before, oldErr := s.load(job.Before, ruff, options)
	options.ValidateProject = setsRequiresPython(job)
	after, newErr := s.load(job.After, ruff, options)
	if err := errors.Join(oldErr, newErr); err != nil {
		return answer, err
	}
	isConfig := func(path fspath.Abs) bool {
		return IsConfig(path) || before.state.Reads(path) || after.state.Reads(path)
	}
	isCode := func(path fspath.Abs) bool {
		return python.IsSource(path) || before.mayLint(path) || after.mayLint(path)
	}
	if !job.Touches(isConfig) && !job.Touches(isCode) && !job.Differs(after.state.Reads) {
		return check.Unconcerned(), nil
	}
	if err := cmp.Or(unusable, job.ValidateConfigs(Name, before.state, after.state)); err != nil {
		return answer, err
	}

	var paths []fspath.Abs
	paths, answer.Scope = scopeOf(job, before, after)
	paths = slices.DeleteFunc(paths, func(path fspath.Abs) bool { return !isCode(path) && (!isConfig(path) || !isSettings(path)) })
	answer.Checked = job.Touched(isConfig)
	answer.Version = ruff.Version
	answer.Notes = slices.Clone(after.config.Notes)
	if !slices.ContainsFunc(answer.Notes, func(note api.Note) bool { return note.Code == noteRequiredVersion }) {
		answer.Notes = append(answer.Notes, ruff.otherVersion(ctx, job.Env, job.After)...)
	}
	answer.Fixes = func(introduced []finding.Finding) []api.SafeFix { return previews(job.After, introduced) }
	err := s.lintBoth(ctx, job, before, after, paths, &answer)
	answer.Before = before.findings
	answer.After = after.findings
	if len(answer.After) > 0 {
		answer.Unasked = unasked(ruff, before, after)
	}
	addCoverage(&answer, job, job.Touched(isCode), before, after)
	return answer, err
}

// setsRequiresPython reports whether the patch gives the project another `requires-python`.
// Only then does a bad one count without ruff settings: a project that never chose ruff need not have suited it before.
func setsRequiresPython(job *check.Job) bool {
	path := job.Root.Child(pyprojectTOML)
	if !job.Changes(path) {
		return false
	}
	patched := requiresPythonIn(job.After, path)
	return patched != nil && !reflect.DeepEqual(patched, requiresPythonIn(job.Before, path))
}

func (s session) load(snapshot *vfs.Snapshot, ruff Executable, options Options) (*side, error) {
	loaded, err := LoadConfig(snapshot, options)
	part := &side{snapshot: snapshot, ruff: ruff, config: loaded}
	if err == nil {
		part.state = check.Configuration{Sources: loaded.Sources, Outside: loaded.Outside}
	}
	return part, s.takeFault(part, err)
}

// takeFault records a fault of the configuration in its side, and returns any other error.
func (s session) takeFault(part *side, err error) error {
	fault, ok := errors.AsType[*ConfigError](err)
	if !ok {
		return err
	}
	part.state.FaultFile = fspath.FromOS(s.mirror.Real(fault.File))
	part.state.Fault = &ConfigError{File: string(part.snapshot.Rel(part.state.FaultFile)), Reason: s.mirror.Real(fault.Reason)}
	return nil
}

// lintBoth fills in each side's findings. Some faults of a configuration show only now, when ruff reads it.
func (s session) lintBoth(ctx context.Context, job *check.Job, before, after *side, paths []fspath.Abs, answer *check.Answer) error {
	lint := func(part *side) error { return s.takeFault(part, s.lint(ctx, job, part, paths, answer)) }
	if err := lint(after); err != nil {
		return err
	}
	// Ruff also reads files that no snapshot holds, such as git's global ignore file. So no blame rests on an earlier run.
	isClean := len(after.findings) == 0 && after.state.Fault == nil
	if before.state.Fault == nil && !job.AsIs && (!isClean || !s.clean.recall(before, paths)) {
		if err := lint(before); err != nil {
			return err
		}
	}
	// A fault in a file that the patch leaves alone is the original's too, even if that had nothing to lint.
	if job.AsIs || after.state.Fault != nil && !job.Differs(after.state.Reads) {
		before.state = after.state
	}
	if err := job.ValidateConfigs(Name, before.state, after.state); err != nil || before.state.Fault == nil {
		return err
	}
	before.config = after.config
	answer.Notes = append(answer.Notes, check.ConfigFixedNote(Name))
	return s.lint(ctx, job, before, slices.DeleteFunc(slices.Clone(paths), IsConfig), answer)
}

// lint runs ruff on those of the sorted paths that a side has.
func (s session) lint(ctx context.Context, job *check.Job, part *side, paths []fspath.Abs, answer *check.Answer) error {
	tree, err := part.mirrorTree(job, paths)
	if err != nil {
		return err
	}
	if err := s.mirror.Set(tree); err != nil {
		return err
	}
	run := Job{Root: s.mirror.Path(job.Root), Files: []fspath.Abs{}, Timeout: job.Config.SubprocessTimeout(), Environ: job.Environ}
	for _, path := range paths {
		if tree.Has(path) && part.snapshot.Owns(path) {
			run.Files = append(run.Files, s.mirror.Path(path))
		}
	}
	if len(run.Files) > maxNamedFiles || len(run.Files) == 0 && job.Differs(part.state.Reads) {
		run.Files = nil // ruff finds many files faster by itself, and must read a changed configuration even with none
	}
	outcome, err := Check(ctx, part.ruff, run)
	if outcome.Record.Command != "" {
		answer.Commands = append(answer.Commands, outcome.Record)
	}
	if err != nil {
		return err
	}

	inScope := func(file fspath.Rel) bool {
		path := job.Root.Join(file)
		_, wanted := slices.BinarySearch(paths, path)
		return wanted && part.snapshot.Owns(path)
	}
	part.findings = nil
	for _, f := range outcome.Findings {
		if inScope(f.File) {
			f.Message = s.mirror.Real(f.Message)
			part.findings = append(part.findings, f)
		}
	}
	part.opened = nil
	for _, file := range outcome.Opened {
		if inScope(file) {
			part.opened = append(part.opened, job.Root.Join(file))
		}
	}
	s.clean.remember(part, paths)
	return nil
}

// mirrorTree returns the side's files, with its settings only as LoadConfig has rewritten them.
// Of the files that a scan does not keep, it has those that linting the paths needs.
func (part *side) mirrorTree(job *check.Job, paths []fspath.Abs) (vfs.Tree, error) {
	tree := part.snapshot.Tree()
	for _, path := range part.snapshot.Configs() {
		if isSettings(path) {
			tree = tree.Remove(path)
		}
	}
	for path, content := range part.config.Files {
		tree = tree.Put(path, vfs.NewFile(string(content), false))
	}
	tree, err := part.addUnscanned(job, tree, paths)
	return addExcludedModules(part.withoutUnseenDirs(tree, paths), part.snapshot.Excluded(), paths), err
}
