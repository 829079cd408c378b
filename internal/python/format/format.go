// Package format advises on the lines of a patch that the project's formatter would rewrite. The formatter is ruff or black.
package format

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
)

// sources holds the content of files by their real paths.
type sources map[fspath.Abs]string

// checker is a formatter, as a value in the list of checkers.
type checker struct {
	formatter
	slow bool
	// rootOf returns the directory in which the project runs the formatter for a file.
	rootOf func(workspace *vfs.Snapshot, path fspath.Abs) fspath.Abs
	// prepare returns the command that formats a copy's files in place. It adds the settings that this needs to the copy.
	prepare func(ctx context.Context, host check.Host, job *check.Job, c *scratchCopy) (proc.Command, error)
	// complaint returns the reason in what a run that failed has printed.
	complaint func(stderr string) string
}

func (c *checker) Spec() check.Spec {
	return check.Spec{Name: c.name, Kind: api.KindFormat, OwnProgram: c.tool.Command[0], Slow: c.slow, IsConfigured: c.isConfigured}
}

func (c *checker) isConfigured(workspace *vfs.Snapshot) bool {
	_, isUsed := c.useIn(workspace)
	return isUsed
}

func (c *checker) Open(host check.Host) check.Session { return session{c, host} }

func (c *checker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}

type session struct {
	*checker
	host check.Host
}

// Check never fails for the formatter's sake, since advice must not keep a patch from passing.
func (s session) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	answer, err := s.advise(ctx, job)
	if err != nil && ctx.Err() == nil {
		answer.Required = false
		answer.Reason = err.Error()
		answer.Gaps = []api.Gap{{Checker: s.name, Reason: answer.Reason}}
		return answer, nil
	}
	return answer, err
}

func (s session) advise(ctx context.Context, job *check.Job) (check.Answer, error) {
	use, isUsed := s.useIn(job.After)
	patched := sources{}
	for _, path := range job.Touched(python.IsSource) {
		if isUsed && job.After.Tree().Has(path) && job.After.Owns(path) && job.Wants(path) && use.covers(path) {
			patched[path] = job.After.Tree().Content(path)
		}
	}
	// Other checkers report a syntax error.
	patched = readable(patched)
	if len(patched) == 0 {
		return check.Unconcerned(), nil
	}

	if err := s.host.Mirror.Create(); err != nil {
		return check.Answer{}, err
	}
	answer := check.Answer{Required: true, Reason: "the project formats its code with it"}
	formatted, failure := s.format(ctx, job, use, patched, &answer)
	// Only a file that would be rewritten needs its past.
	originals := originalsOf(job, formatted)
	formattedOriginals, err := s.format(ctx, job, use, readable(originals), &answer)
	if err != nil {
		return answer, err
	}
	var fixes []api.SafeFix
	for _, path := range slices.Sorted(maps.Keys(formatted)) {
		file := job.After.Rel(path)
		var past *version
		if original, existed := originals[path]; existed {
			past = &version{original, cmp.Or(formattedOriginals[path], original)}
		}
		findings, fixed := review(version{patched[path], formatted[path]}, past)
		for _, f := range findings {
			f.Source = s.name
			f.File = file
			answer.After = append(answer.After, f)
		}
		if fixed != patched[path] {
			change := patch.Change{OldPath: file, NewPath: file, Old: []byte(patched[path]), New: []byte(fixed)}
			fixes = append(fixes, api.SafeFix{Tool: s.name, File: file, Codes: []string{code}, Diff: patch.Diff([]patch.Change{change})})
		}
	}
	answer.Fixes = func([]finding.Finding) []api.SafeFix { return fixes }
	return answer, failure
}

// originalsOf returns what some of the patched files held before, under their new names.
func originalsOf(job *check.Job, files sources) sources {
	originals := sources{}
	for _, r := range job.Revisions {
		path := job.Root.Join(r.NewFile)
		if _, wanted := files[path]; wanted && r.OldFile != "" {
			originals[path] = job.Before.Tree().Content(job.Root.Join(r.OldFile))
		}
	}
	return originals
}
