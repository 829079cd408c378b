package pyright

import (
	"context"
	"fmt"
	"sync"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/vfs"
)

// comparison is what to check on each side of a patch, and what was found there.
type comparison struct {
	mode          config.Mode
	scope         scope
	before, after side
	// original and patched hold at least the findings of each side's slices.
	original, patched check.ByFile
	// isInOneOrder says that the same slices are checked in the same order on both sides, so that no difference needs confirming.
	isInOneOrder bool
	// coversForecast says that the original has been checked where the forecast has findings, but perhaps nowhere else.
	coversForecast bool
	// reloads reports whether the server must start over to go from one side to the other.
	reloads func() bool
}

func newComparison(job *check.Job, scope scope, before, after *view) *comparison {
	c := &comparison{mode: job.Mode, scope: scope}
	c.before = scope.cut(before, func(f narrow.Function) outline.Function { return f.Before })
	c.after = scope.cut(after, func(f narrow.Function) outline.Function { return f.After })
	c.reloads = sync.OnceValue(func() bool { return !canSkipReload(before, after, layoutChanges(vfs.Diff(before.files, after.files))) })
	if job.AsIs {
		c.before.slices = nil
	}
	return c
}

func (c *comparison) difference(job *check.Job) finding.Difference {
	return finding.Compare(c.before.findingsIn(c.original), c.after.findingsIn(c.patched), job.Revisions)
}

// answers reports whether the comparison is of the same two views as a job, and looked at least as far.
func (c *comparison) answers(job *check.Job, before, after *view) bool {
	isDeepEnough := !c.scope.narrowed || job.Depth == api.Narrowed
	return c.mode == job.Mode && !job.AsIs && isDeepEnough && c.before.view.Distance(before) == 0 && c.after.view.Distance(after) == 0
}

// compareOnServer fills in both sides, from the baseline as far as that goes.
func (s *session) compareOnServer(ctx context.Context, job *check.Job, c *comparison) (err error) {
	if c.mode == config.Strict && !job.AsIs {
		return s.compareInOrder(ctx, job, c)
	}
	if c.scope.narrowed {
		return s.compareNarrowed(ctx, job, c)
	}
	original := pull{checkingOriginal, c.before, s.stateOf(c.before.view).Findings}
	patched := pull{checkingPatch, c.after, nil}
	if c.mode == config.Standard && !job.AsIs {
		patched.known = s.stateOf(c.after.view).Findings
		for _, path := range c.scope.leading {
			delete(patched.known, path)
		}
	}
	oldIsFresh, newIsFresh := c.before.isUnknownTo(original.known), c.after.isUnknownTo(patched.known)
	c.isInOneOrder = oldIsFresh && newIsFresh
	if err := s.fill(ctx, job, c, original, patched); err != nil {
		return err
	}

	// In untyped code, what pyright infers can depend on the order in which it meets things.
	// The two sides are sure to be comparable only when the same slices were checked in the same order.
	if c.isInOneOrder {
		return nil
	}
	if confirmed, err := s.confirm(ctx, job, c); confirmed || err != nil {
		return err
	}
	if !newIsFresh {
		patched.step = confirming
		if c.patched, err = s.backend.check(ctx, job, patched); err != nil {
			return err
		}
	}
	if !oldIsFresh {
		original.step = confirming
		c.original, err = s.backend.check(ctx, job, original)
	}
	return err
}

// compareInOrder checks each side as the command line does. It takes the original from nothing but an earlier such check.
func (s *session) compareInOrder(ctx context.Context, job *check.Job, c *comparison) (err error) {
	c.isInOneOrder = true
	patched := pull{checkingPatch, c.after, nil}
	if s.ordered.View != nil && s.ordered.View.Distance(c.before.view) == 0 {
		c.original = s.ordered.Findings
		c.patched, err = s.backend.check(ctx, job, patched)
		return err
	}
	original := pull{checkingOriginal, c.before, s.stateOf(c.before.view).Findings}
	c.original, c.patched, err = s.pullBoth(ctx, job, original, patched)
	if len(c.original) == len(original.slices) {
		s.ordered = check.State[*view]{View: c.before.view, Findings: c.original}
	}
	return err
}

// compareOnCommandLine fills in both sides with whole runs, which it records in the answer.
func (s *session) compareOnCommandLine(ctx context.Context, job *check.Job, c *comparison, answer *check.Answer) (err error) {
	run := func(part side) (check.ByFile, error) {
		if len(part.slices) == 0 {
			return nil, nil
		}
		job.Progress(fmt.Sprintf("Running the %s command line", s.variant.Spec.Name), 0, 0)
		found, records, err := s.backend.run(ctx, job.Env, part.view)
		answer.Commands = append(answer.Commands, records...)
		return found, err
	}
	if c.original, err = run(c.before); err != nil {
		return err
	}
	c.patched, err = run(c.after)
	return err
}

// fill does the pulls of both sides, but for the files that are known.
func (s *session) fill(ctx context.Context, job *check.Job, c *comparison, original, patched pull) (err error) {
	c.original, c.patched, err = s.pullBoth(ctx, job, original.withoutKnown(), patched.withoutKnown())
	original.addKnown(c.original)
	patched.addKnown(c.patched)
	return err
}
