package pyright

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/python/pyright/outline"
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
}

func newComparison(job *check.Job, scope scope, before, after *view) *comparison {
	c := &comparison{mode: job.Mode, scope: scope}
	c.before = scope.cut(before, func(f narrow.Function) outline.Function { return f.Before })
	c.after = scope.cut(after, func(f narrow.Function) outline.Function { return f.After })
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
	original := s.stateOf(c.before.view).Findings
	var patched check.ByFile
	if c.mode == config.Standard && !job.AsIs {
		patched = s.stateOf(c.after.view).Findings
		for _, path := range c.scope.leading {
			delete(patched, path)
		}
	}
	oldIsFresh, newIsFresh := c.before.isUnknownTo(original), c.after.isUnknownTo(patched)
	c.isInOneOrder = oldIsFresh && newIsFresh
	if c.original, err = s.fill(ctx, job, "Checking the original", c.before, original); err != nil {
		return err
	}
	if c.patched, err = s.fill(ctx, job, "Checking the patch", c.after, patched); err != nil {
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
		if c.patched, err = s.pull(ctx, job, "Confirming", c.after, patched); err != nil {
			return err
		}
	}
	if !oldIsFresh {
		c.original, err = s.pull(ctx, job, "Confirming", c.before, original)
	}
	return err
}

// compareInOrder checks each side as the command line does. It takes the original from nothing but an earlier such check.
func (s *session) compareInOrder(ctx context.Context, job *check.Job, c *comparison) (err error) {
	if s.ordered.View == nil || s.ordered.View.Distance(c.before.view) > 0 {
		found, err := s.pull(ctx, job, "Checking the original", c.before, s.stateOf(c.before.view).Findings)
		if err != nil {
			return err
		}
		s.ordered = check.State[*view]{View: c.before.view, Findings: found}
	}
	c.original = s.ordered.Findings
	c.isInOneOrder = true
	c.patched, err = s.pull(ctx, job, "Checking the patch", c.after, nil)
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

// fill returns the findings of a side, and checks only the files that are not known.
func (s *session) fill(ctx context.Context, job *check.Job, step string, part side, known check.ByFile) (check.ByFile, error) {
	reused := check.ByFile{}
	missing := part.with(nil)
	for _, cut := range part.slices {
		if findings, ok := known[cut.path]; ok {
			reused[cut.path] = findings
		} else {
			missing.slices = append(missing.slices, cut)
		}
	}
	found, err := s.pull(ctx, job, step, missing, known)
	maps.Copy(found, reused)
	return found, err
}

// pull checks a side and reports progress. known, if not nil, gets the findings of each whole file, even if the pull is cut short.
func (s *session) pull(ctx context.Context, job *check.Job, step string, part side, known check.ByFile) (check.ByFile, error) {
	found := check.ByFile{}
	if len(part.slices) == 0 {
		return found, nil
	}
	defer s.logPull(step, part, time.Now())
	job.Progress(step, 0, len(part.slices))
	batchSize := len(part.slices)
	if job.Background {
		batchSize = backgroundBatch
	}
	for batch := range slices.Chunk(part.slices, batchSize) {
		err := s.backend.pull(ctx, job.Env, part.with(batch), func(cut slice, findings []finding.Finding) {
			found[cut.path] = findings
			if known != nil && len(cut.blanked) == 0 && part.shortcut != checkCopies {
				known[cut.path] = findings
			}
			job.Progress(step, len(found), len(part.slices))
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (s *session) logPull(step string, part side, began time.Time) {
	if event := s.backend.Log.Debug(); event.Enabled() {
		event.Msgf("pulled: %s, %d files, %d lines, %d ms", step, len(part.slices), part.size(), time.Since(began).Milliseconds())
	}
}
