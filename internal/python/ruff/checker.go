package ruff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rs/zerolog"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// Checker lints one workspace. It has a mirror of its own, so that it can run beside pyright.
// It is not safe for concurrent use.
type Checker struct {
	runtimeDir string
	log        zerolog.Logger
	mirror     *vfs.Mirror
}

// New returns a Checker that has no mirror yet.
func New(runtimeDir string, log zerolog.Logger) *Checker {
	return &Checker{runtimeDir: runtimeDir, log: log}
}

// Tool names the checker.
func (c *Checker) Tool() finding.Source { return finding.Ruff }

// Close removes the mirror.
func (c *Checker) Close() {
	if c.mirror != nil {
		if err := c.mirror.Remove(); err != nil {
			c.log.Warn().Err(err).Msg("a mirror could not be removed")
		}
		c.mirror = nil
	}
}

// side is a snapshot with its ruff configuration, which is nil if that does not load.
type side struct {
	snapshot *vfs.Snapshot
	config   *Config
	state    check.Configuration
	findings []finding.Finding
}

// Check compares the two sides of a job, once more if the mirror proves to have been deleted.
func (c *Checker) Check(ctx context.Context, job *check.Job) (check.Result, error) {
	result, err := c.attempt(ctx, job)
	if errors.Is(err, vfs.ErrDeleted) && ctx.Err() == nil {
		return c.attempt(ctx, job)
	}
	return result, err
}

func (c *Checker) attempt(ctx context.Context, job *check.Job) (check.Result, error) {
	result := check.Result{Required: true, Reason: "the patch touches Python code or its configuration"}
	if c.mirror == nil || !c.mirror.Intact() {
		c.Close()
		var err error
		if c.mirror, err = vfs.NewMirror(c.runtimeDir); err != nil {
			return result, err
		}
	}
	version, unusable := job.Tools.Version(ctx, Program) // it matters only once ruff proves to be needed
	before, oldErr := c.load(job.Before, version)
	after, newErr := c.load(job.After, version)
	if err := errors.Join(oldErr, newErr); err != nil {
		return result, err
	}
	isConfig := func(path string) bool {
		return IsConfig(path) || before.state.Reads(path) || after.state.Reads(path)
	}
	if !job.Touches(isConfig) && !job.Touches(vfs.IsSource) {
		return check.Result{Reason: "the patch touches nothing that it reads"}, nil
	}
	if unusable != nil {
		return result, unusable
	}
	if err := job.Judge(finding.Ruff, before.state, after.state); err != nil {
		return result, err
	}

	reconfigured := before.config != nil && before.config.Fingerprint != after.config.Fingerprint
	paths, scope := scopeOf(job, reconfigured, isConfig)
	result.Scope = scope
	result.Checked = slices.DeleteFunc(slices.Clone(job.Changed), func(path string) bool { return !isConfig(path) })
	result.Notes = slices.Clone(after.config.Notes)
	failure := c.lintBoth(ctx, job, before, after, paths, &result)
	if err := cmp.Or(c.mirror.Verify(), failure); err != nil {
		return result, err
	}
	result.Difference = finding.Compare(before.findings, after.findings, job.Revisions)
	if job.WantFixes {
		result.SafeFixes = previews(job.After, result.Introduced)
	}
	return result, nil
}

func (c *Checker) load(snapshot *vfs.Snapshot, version string) (*side, error) {
	s := &side{snapshot: snapshot}
	var err error
	if s.config, err = LoadConfig(snapshot, version, c.mirror.Path); err == nil {
		s.state = check.Configuration{Sources: s.config.Sources, Outside: s.config.Outside}
	}
	return s, c.takeFault(s, err)
}

// takeFault records a fault of the configuration in its side, and returns any other error.
func (c *Checker) takeFault(s *side, err error) error {
	fault, ok := errors.AsType[*ConfigError](err)
	if !ok {
		return err
	}
	s.state.FaultFile = c.mirror.Real(fault.File)
	s.state.Fault = &ConfigError{File: s.snapshot.Rel(s.state.FaultFile), Reason: c.mirror.Real(fault.Reason)}
	return nil
}

// lintBoth fills in each side's findings. Some faults of a configuration show only now, when ruff reads it.
func (c *Checker) lintBoth(ctx context.Context, job *check.Job, before, after *side, paths []string, result *check.Result) error {
	lint := func(s *side) error { return c.takeFault(s, c.lint(ctx, job, s, paths, result)) }
	if before.state.Fault == nil && !job.AsIs {
		if err := lint(before); err != nil {
			return err
		}
	}
	if err := lint(after); err != nil {
		return err
	}
	if after.state.Fault != nil && !job.Touches(after.state.Reads) {
		before.state = after.state // the original had no file to lint, or it would have shown the same fault
	}
	if job.AsIs {
		before.state = after.state
	}
	if err := job.Judge(finding.Ruff, before.state, after.state); err != nil || before.state.Fault == nil {
		return err
	}
	before.config = after.config
	result.Notes = append(result.Notes, check.MendedNote(finding.Ruff))
	return c.lint(ctx, job, before, slices.DeleteFunc(slices.Clone(paths), IsConfig), result)
}

func (c *Checker) lint(ctx context.Context, job *check.Job, s *side, paths []string, result *check.Result) error {
	files := maps.Clone(s.snapshot.Files())
	maps.DeleteFunc(files, func(key, _ string) bool { return isSettings(key) })
	for path, content := range s.config.Files {
		files[path] = string(content)
	}
	if err := c.mirror.Set(files); err != nil {
		return err
	}

	run := Job{Root: c.mirror.Path(s.snapshot.Root()), Files: []string{}, Timeout: job.Config.SubprocessTimeout()}
	for _, path := range paths {
		if files.Has(path) && s.snapshot.Owns(path) {
			run.Files = append(run.Files, c.mirror.Path(path))
		}
	}
	if len(run.Files) > maxNamedFiles || len(run.Files) == 0 && job.Touches(s.state.Reads) {
		run.Files = nil // ruff finds many files faster by itself, and must read a changed configuration even with none
	}
	found, record, err := Check(ctx, job.Tools, run)
	if record.Command != "" {
		result.Commands = append(result.Commands, record)
	}
	inScope := func(path string) bool {
		_, wanted := slices.BinarySearch(paths, path)
		return wanted && s.snapshot.Owns(path)
	}
	s.findings = nil
	for _, f := range found {
		if inScope(s.snapshot.Root() + "/" + string(f.File)) {
			f.Message = c.mirror.Real(f.Message)
			s.findings = append(s.findings, f)
		}
	}
	// Both sides mostly have the same files, so the original is asked only when the patch takes one away.
	if err != nil || s.snapshot != job.After && !job.Touches(func(path string) bool { return !job.After.Files().Has(path) }) {
		return err
	}
	covered, err := Covered(ctx, job.Tools, run)
	for _, file := range covered {
		if path := s.snapshot.Root() + "/" + string(file); inScope(path) {
			result.Checked = append(result.Checked, path)
		}
	}
	return err
}
