package pyright

import (
	"context"
	"maps"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
)

// comparison is what to check on each side of a patch, and what was found there.
type comparison struct {
	mode          config.Mode
	scope         narrow.Scope
	width         api.Scope
	before, after side
	// original and patched hold at least the findings of each side's slices.
	original, patched byFile
}

func newComparison(job *check.Job, scope narrow.Scope, width api.Scope, before, after *view) *comparison {
	c := &comparison{mode: job.Mode, scope: scope, width: width}
	if c.before, c.after = sides(scope, before, after); job.AsIs {
		c.before.slices = nil
	}
	return c
}

func (c *comparison) difference(job *check.Job) finding.Difference {
	return finding.Compare(c.before.of(c.original), c.after.of(c.patched), job.Revisions)
}

// onServer fills in both sides, the original from the baseline as far as that goes.
func (c *comparison) onServer(ctx context.Context, job *check.Job, b *backend, base *baseline) (err error) {
	isStrict, known := c.mode == config.Strict && !job.AsIs, base.findings
	if isStrict {
		known = base.ordered
	}
	c.original = byFile{}
	missing := side{view: c.before.view}
	for _, cut := range c.before.slices {
		if findings, ok := known[cut.path]; ok {
			c.original[cut.path] = findings
		} else {
			missing.slices = append(missing.slices, cut)
		}
	}
	found, err := pull(ctx, job, b, "Checking the original", missing, base.store)
	if err != nil {
		return err
	}
	if maps.Copy(c.original, found); isStrict {
		base.ordered = c.original
	}
	if c.patched, err = pull(ctx, job, b, "Checking the patch", c.after, nil); err != nil {
		return err
	}

	// In untyped code, what pyright infers can depend on the order in which it meets things. The two sides
	// are sure to be comparable only when the same slices were checked in the same order.
	if isStrict || len(missing.slices) == len(c.before.slices) {
		return nil
	}
	if confirmed, err := c.confirm(ctx, job, b); confirmed || err != nil {
		return err
	}
	c.original, err = pull(ctx, job, b, "Confirming", c.before, base.store)
	return err
}

// onCommandLine is like onServer, and returns the runs that it made.
func (c *comparison) onCommandLine(ctx context.Context, job *check.Job, b *backend) (records []proc.Record, err error) {
	run := func(s side) (byFile, error) {
		if len(s.slices) == 0 {
			return nil, nil
		}
		job.Progress("Running the pyright command line", 0, 0)
		found, made, err := b.run(ctx, job.Setting, s.view)
		records = append(records, made...)
		return found, err
	}
	if c.original, err = run(c.before); err == nil {
		c.patched, err = run(c.after)
	}
	return records, err
}

// pull checks a side and reports progress. keep, if not nil, sees each slice's findings even if the pull is cut short.
func pull(ctx context.Context, job *check.Job, b *backend, step string, s side, keep func(slice, []finding.Finding)) (byFile, error) {
	found := byFile{}
	if len(s.slices) > 0 {
		job.Progress(step, 0, len(s.slices))
	}
	err := b.pull(ctx, job.Setting, s, func(cut slice, findings []finding.Finding) {
		found[cut.path] = findings
		if keep != nil {
			keep(cut, findings)
		}
		job.Progress(step, len(found), len(s.slices))
	})
	return found, err
}

// checked returns the files that were looked at on either side.
func (c *comparison) checked() []string { return slices.Concat(c.before.paths(), c.after.paths()) }
