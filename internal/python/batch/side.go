package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/staged"
	"shadowlens/internal/vfs"
)

// maxRemembered is how many runs a session remembers: those of the disk, of patches on it, and of a turn's start.
const maxRemembered = 16

// outcome is what the tool says of a side, in the workspace's terms.
type outcome struct {
	findings []finding.Finding
	checked  []fspath.Abs
}

// runKey is equal for two runs that have the same outcome.
type runKey struct {
	side                  staged.Key
	dir                   fspath.Abs
	call                  string
	program, userSettings osutil.Stamp
}

type remembered struct {
	key runKey
	outcome
}

// checkSide runs the tool in each of the directories that the side has. A finding that two runs give counts once.
func (s *session) checkSide(ctx context.Context, a *attempt, snapshot *vfs.Snapshot, dirs []fspath.Abs) (all outcome, err error) {
	for _, dir := range dirs {
		if !snapshot.Tree().HasDir(dir) {
			continue
		}
		for _, c := range s.tool.callsIn(snapshot, dir) {
			one, err := s.checkCall(ctx, a, snapshot, dir, c)
			if err != nil {
				return outcome{}, err
			}
			all.checked = lists.Union(all.checked, one.checked)
			all.findings = merge(all.findings, one.findings)
		}
	}
	return all, nil
}

// merge adds the findings that are not known yet. Of two severities of one finding, the one that blocks stays.
func merge(known, more []finding.Finding) []finding.Finding {
	slices.SortStableFunc(known, finding.ByPosition)
	count := len(known)
	for _, f := range more {
		switch i, found := slices.BinarySearchFunc(known[:count], f, finding.ByPosition); {
		case !found:
			known = append(known, f)
		case !known[i].Blocks():
			known[i] = f
		}
	}
	return known
}

// checkCall runs the tool once, unless it remembers the outcome.
func (s *session) checkCall(ctx context.Context, a *attempt, snapshot *vfs.Snapshot, dir fspath.Abs, c call) (outcome, error) {
	settings := s.tool.settingsFor(snapshot, dir)
	environment, err := s.environmentFor(ctx, a, settings)
	if err != nil {
		return outcome{}, err
	}
	stamps := environment.Stamps()
	side, err := s.stage.Read(ctx, a.job.Env, snapshot, environment, settings.paths(s.tool.ImportRootKeys)...)
	if err != nil {
		return outcome{}, err
	}
	key := runKey{side: side.Key, dir: dir, call: fmt.Sprintf("%q", c)}
	key.program, _ = osutil.Stat(a.program.Path)
	key.userSettings, _ = osutil.Stat(config.UserConfigDir(a.job.Environ).Child(string(s.tool.Name)).Child(s.tool.settingsFile()))
	if known, found := s.recent.Find(func(r remembered) bool { return r.key == key }); found {
		return known.outcome, nil
	}

	layout, err := s.stage.Write(side)
	if err != nil {
		return outcome{}, err
	}
	run := &Run{attempt: a, layout: layout, Dir: layout.Path(dir), Flags: c.flags, Paths: c.paths}
	if settings.file != "" {
		run.Settings = layout.Path(settings.file)
	}
	if s.tool.namedEnvironment(settings).OS() == environment.Path && environment.ImportsSources() {
		run.Python = layout.Python
	}
	found, err := s.run(ctx, run, side)
	if err != nil {
		return outcome{}, err
	}
	// A package that is away while the tool runs hides all that breaks through it.
	if !slices.Equal(stamps, environment.Stamps()) {
		return outcome{}, fmt.Errorf("%w: %w", check.ErrDisturbed, environment.ChangedFailure())
	}
	if err := a.host.Mirror.Verify(); err != nil {
		return outcome{}, err
	}
	s.recent.Add(remembered{key, found}, maxRemembered)
	return found, nil
}

// environmentFor returns the environment that the settings name, or else the project's.
func (s *session) environmentFor(ctx context.Context, a *attempt, settings settings) (*env.Env, error) {
	named := s.tool.namedEnvironment(settings)
	if named == "" || named.OS() == a.program.Environment.Path {
		return a.program.Environment, nil
	}
	return s.environments.ForCheck(ctx, a.job.Env, named)
}

// namedEnvironment returns the directory of the environment, or of the interpreter, that a setting names.
// One that does not exist is left for the tool to complain of.
func (t *Tool) namedEnvironment(settings settings) fspath.Abs {
	paths := settings.paths(t.EnvironmentKeys)
	switch {
	case len(paths) == 0 || !osutil.Exists(paths[0]):
		return ""
	case osutil.IsDir(paths[0]):
		return paths[0]
	}
	return paths[0].Dir().Dir()
}

// run checks a side that is in the mirror. It keeps what concerns the workspace's own files.
func (s *session) run(ctx context.Context, run *Run, side *staged.Side) (found outcome, err error) {
	report, err := s.tool.Check(ctx, run)
	if err != nil {
		return found, err
	}
	warningsBlock, err := run.failsOnWarnings(ctx, s.tool, report)
	if err != nil {
		return found, err
	}
	isOwn := func(path fspath.Abs) bool { return side.Has(path) && side.Snapshot.Owns(path) }
	for _, printed := range report.Checked {
		if path := run.real(printed); isOwn(path) {
			found.checked = append(found.checked, path)
		}
	}
	for _, f := range report.Findings {
		path := run.real(string(f.File))
		if !isOwn(path) {
			continue
		}
		f.Source = s.tool.Name
		f.File = side.Snapshot.Rel(path)
		f.Message = strings.ReplaceAll(run.layout.Real(f.Message), run.job.Root.OS()+"/", "")
		if f.Severity == finding.Warning && !warningsBlock {
			f.Severity = finding.Info
		}
		found.findings = append(found.findings, f)
	}
	return found, nil
}
