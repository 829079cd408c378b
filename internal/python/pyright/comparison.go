package pyright

import (
	"context"
	"fmt"
	"maps"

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

// Patched implements check.Comparison.
func (c *comparison) Patched() *view { return c.after.view }

// Promote implements check.Comparison. The functions that the comparison left out keep their findings, at their new lines.
func (c *comparison) Promote(baseline check.ByFile) bool {
	if c.mode == config.Quick {
		return false // it did not look at all that the patch reaches
	}
	promoted := check.ByFile{}
	for _, cut := range c.after.slices {
		old, known := baseline[cut.path]
		if known || len(cut.blanked) == 0 {
			promoted[cut.path] = append(cut.keep(c.patched[cut.path]), carriedOver(old, c.scope.functions[cut.path])...)
		}
	}
	for _, path := range c.scope.files {
		delete(baseline, path)
	}
	maps.Copy(baseline, promoted)
	return true
}

// carriedOver returns the old findings that stand in the functions which a patch does not reach, moved along with them.
func carriedOver(old []finding.Finding, functions []narrow.Function) (moved []finding.Finding) {
	for _, function := range functions {
		shift := function.After.FirstLine - function.Before.FirstLine
		for _, f := range old {
			if !function.Reached && compareToLine(function.Before, f.Range.StartLine) == 0 {
				f.Range.StartLine += shift
				f.Range.EndLine += shift
				moved = append(moved, f)
			}
		}
	}
	return moved
}

// compareOnServer fills in both sides, the original from the baseline as far as that goes.
func (s *session) compareOnServer(ctx context.Context, job *check.Job, c *comparison) error {
	isStrict := c.mode == config.Strict && !job.AsIs
	known := s.baseline.Findings
	if isStrict {
		known = s.ordered
	}
	c.original = check.ByFile{}
	missing := side{view: c.before.view}
	for _, cut := range c.before.slices {
		if findings, ok := known[cut.path]; ok {
			c.original[cut.path] = findings
		} else {
			missing.slices = append(missing.slices, cut)
		}
	}
	found, err := s.pull(ctx, job, "Checking the original", missing, s.storeInBaseline)
	if err != nil {
		return err
	}
	maps.Copy(c.original, found)
	if isStrict {
		s.ordered = c.original
	}
	if c.patched, err = s.pull(ctx, job, "Checking the patch", c.after, nil); err != nil {
		return err
	}

	// In untyped code, what pyright infers can depend on the order in which it meets things.
	// The two sides are sure to be comparable only when the same slices were checked in the same order.
	if isStrict || len(missing.slices) == len(c.before.slices) {
		return nil
	}
	if confirmed, err := s.confirm(ctx, job, c); confirmed || err != nil {
		return err
	}
	c.original, err = s.pull(ctx, job, "Confirming", c.before, s.storeInBaseline)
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

// pull checks a side and reports progress. keep, if not nil, sees each slice's findings even if the pull is cut short.
func (s *session) pull(ctx context.Context, job *check.Job, step string, part side, keep func(slice, []finding.Finding)) (check.ByFile, error) {
	found := check.ByFile{}
	if len(part.slices) > 0 {
		job.Progress(step, 0, len(part.slices))
	}
	err := s.backend.pull(ctx, job.Env, part, func(cut slice, findings []finding.Finding) {
		found[cut.path] = findings
		if keep != nil {
			keep(cut, findings)
		}
		job.Progress(step, len(found), len(part.slices))
	})
	return found, err
}
