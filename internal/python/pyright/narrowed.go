package pyright

import (
	"context"
	"maps"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/vfs"
)

// compareNarrowed is compareOnServer for a scope that rests on the model. It checks as little of the original as it can.
func (s *session) compareNarrowed(ctx context.Context, job *check.Job, c *comparison) error {
	known := s.stateOf(c.before.view).Findings
	expected := s.forecastOf(ctx, job, c.before.view, known)
	c.useShortcut(s.shortcutFor(c))
	if err := s.pullNarrowed(ctx, job, c, known, expected); err != nil {
		return err
	}
	expected.learn(known)
	s.forecasts = []forecast{expected, expected.after(c)}
	return nil
}

func (s *session) pullNarrowed(ctx context.Context, job *check.Job, c *comparison, known check.ByFile, expected forecast) (err error) {
	c.isInOneOrder = false
	c.original = maps.Clone(known)
	c.patched = nil
	// The server has the original now. Coming back to it after the patch would cost a second reload.
	reloads := !canSkipReload(c.before.view, c.after.view, layoutChanges(vfs.Diff(c.before.view.files, c.after.view.files)))
	needed := c.neededOfOriginal(job, known, expected)
	if c.isMostOfOriginal(needed) || reloads && len(needed.slices) > 0 {
		c.isInOneOrder = true
		if c.original, err = s.pull(ctx, job, "Checking the original", c.before, known); err != nil {
			return err
		}
		c.patched, err = s.pull(ctx, job, "Checking the patch", c.after, s.worthKeeping(c.after))
		return err
	}

	if c.patched, err = s.pull(ctx, job, "Checking the patch", c.after, s.worthKeeping(c.after)); err != nil {
		return err
	}
	step := "Checking the original"
	needed = c.neededOfOriginal(job, known, expected)
	if !c.isMostOfOriginal(needed) {
		found, err := s.pull(ctx, job, step, needed, known)
		if err != nil {
			return err
		}
		for _, cut := range needed.slices {
			c.original[cut.path] = cut.keep(found[cut.path])
		}
		if confirmed, err := s.confirm(ctx, job, c); confirmed || err != nil {
			return err
		}
		step = "Confirming"
	}
	c.isInOneOrder = true
	c.original, err = s.pull(ctx, job, step, c.before, known)
	return err
}

// manyWholeFiles is how many it takes for their findings to deserve one of the baseline's few states.
const manyWholeFiles = 20

// worthKeeping returns the baseline of a side that has many whole files, as in untyped code, and otherwise nil.
func (s *session) worthKeeping(part side) check.ByFile {
	if len(part.without(func(cut slice) bool { return len(cut.blanked) > 0 }).slices) < manyWholeFiles {
		return nil
	}
	return s.stateOf(part.view).Findings
}

// neededOfOriginal returns what must be checked of the original, outside the baseline:
// the places that have findings by the forecast, or with the patch as far as that has been checked.
func (c *comparison) neededOfOriginal(job *check.Job, known check.ByFile, expected forecast) side {
	isKnown := func(cut slice) bool { return known.Has(cut.path) }
	oldLines := linesByFile{}
	for _, cut := range c.before.without(isKnown).slices {
		file := c.before.view.snapshot.Rel(cut.path)
		lines, isForecast := expected.lines[file]
		if !isForecast {
			lines = uncheckedLines(c.before.view.module(cut.path).Functions(), cut)
		}
		if lines = slices.DeleteFunc(slices.Clone(lines), cut.isBlanked); len(lines) > 0 {
			oldLines[file] = lines
		}
	}
	newLines := linesOf(c.after.findingsIn(c.patched))
	if len(oldLines)+len(newLines) == 0 {
		return c.before.with(nil)
	}
	return c.around(job, oldLines, newLines).before.without(isKnown)
}

// isMostOfOriginal reports whether checking all of the original side is cheaper, as that needs no confirming.
func (c *comparison) isMostOfOriginal(part side) bool {
	return len(part.slices) > 0 && 2*(part.size()+pullOverhead) > c.before.size()+pullOverhead
}
