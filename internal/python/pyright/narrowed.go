package pyright

import (
	"context"
	"slices"

	"shadowlens/internal/check"
)

// compareNarrowed is compareOnServer for a scope that rests on the model. It checks as little of the original as it can.
func (s *session) compareNarrowed(ctx context.Context, job *check.Job, c *comparison) error {
	known := s.stateOf(c.before.view).Findings
	expected := s.forecastOf(ctx, job, c.before.view)
	c.useShortcut(s.shortcutFor(c))
	if err := s.pullNarrowed(ctx, job, c, pull{checkingOriginal, c.before, known}, expected); err != nil {
		return err
	}
	expected.learn(known)
	s.forecasts = []forecast{expected, expected.after(c)}
	return nil
}

func (s *session) pullNarrowed(ctx context.Context, job *check.Job, c *comparison, original pull, expected forecast) (err error) {
	patched := pull{checkingPatch, c.after, s.worthKeeping(c.after)}
	c.isInOneOrder = false
	c.coversForecast = false
	c.patched = nil
	c.original = check.ByFile{}
	original.addKnown(c.original)
	needed := c.neededOfOriginal(job, original, expected)
	if c.isMostOfOriginal(needed) {
		c.isInOneOrder = true
		c.original, c.patched, err = s.pullBoth(ctx, job, original, patched)
		return err
	}
	// The server has the original now. Coming back to it after the patch would cost a second reload.
	done := pull{known: original.known}
	if c.reloads() {
		done.side = needed
		if err := s.pullOriginal(ctx, job, c, original, needed); err != nil {
			return err
		}
		c.coversForecast = len(needed.slices) > 0
	}

	if c.patched, err = s.backend.check(ctx, job, patched); err != nil {
		return err
	}
	if needed = c.neededOfOriginal(job, original, expected); needed.hasSlicesOf(done.withoutKnown().side) {
		needed.slices = nil
	}
	if !c.isMostOfOriginal(needed) {
		if err := s.pullOriginal(ctx, job, c, original, needed); err != nil {
			return err
		}
		if confirmed, err := s.confirm(ctx, job, c); confirmed || err != nil {
			return err
		}
		original.step = confirming
	}
	c.isInOneOrder = true
	c.original, err = s.backend.check(ctx, job, original)
	return err
}

// pullOriginal adds the findings of a part of the original to the comparison.
func (s *session) pullOriginal(ctx context.Context, job *check.Job, c *comparison, original pull, part side) error {
	original.side = part
	found, err := s.backend.check(ctx, job, original)
	if err != nil {
		return err
	}
	for _, cut := range part.slices {
		c.original[cut.path] = cut.keep(found[cut.path])
	}
	return nil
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

// neededOfOriginal returns what must be checked of the original, outside the baseline: the places that have findings by the
// forecast and, as far as the patched side has been checked, those with a finding that the patch's text does not explain.
func (c *comparison) neededOfOriginal(job *check.Job, original pull, expected forecast) side {
	oldLines := linesByFile{}
	for _, cut := range original.withoutKnown().slices {
		file := c.before.view.snapshot.Rel(cut.path)
		lines, isForecast := expected.lines[file]
		if !isForecast {
			lines = uncheckedLines(c.before.view.module(cut.path).Functions(), cut)
		}
		if lines = slices.DeleteFunc(slices.Clone(lines), cut.isBlanked); len(lines) > 0 {
			oldLines[file] = lines
		}
	}
	newLines := linesOf(slices.DeleteFunc(c.after.findingsIn(c.patched), causesOf(job, c.before.view, c.after.view).explains))
	if len(oldLines)+len(newLines) == 0 {
		return c.before.with(nil)
	}
	original.side = c.around(job, oldLines, newLines).before
	return original.withoutKnown().side
}

// isMostOfOriginal reports whether checking all of the original side is cheaper, as that needs no confirming.
func (c *comparison) isMostOfOriginal(part side) bool {
	return len(part.slices) > 0 && 2*part.size()+c.overhead() > c.before.size()
}
