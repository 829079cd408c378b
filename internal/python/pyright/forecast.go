package pyright

import (
	"context"
	"maps"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/python/pyright/outline"
)

// maxForecastDistance bounds the changed files over which a forecast is carried, since each must be traced.
const maxForecastDistance = 50

// outsideFunctions is a line that no function holds.
const outsideFunctions = 0

// forecast says where, by the model, the files of one state may have findings. It outlasts the edits that empty the baseline.
//
// It only chooses where to look for the original's findings. So a wrong forecast can hide that a finding is fixed, but not that
// one is new. It can blame an old one only if the patch's text explains that too. See causes.
type forecast struct {
	view *view
	// lines has a line in each function that may have findings. A file without an entry may have them anywhere.
	lines linesByFile
}

// forecastOf carries the nearest of the session's forecasts over to a view.
func (s *session) forecastOf(ctx context.Context, job *check.Job, v *view) forecast {
	index, distance := check.Nearest(v, s.forecasts, func(f forecast) *view { return f.view })
	if distance > maxForecastDistance {
		return forecast{view: v, lines: linesByFile{}}
	}
	nearest := s.forecasts[index]
	if distance == 0 {
		return forecast{view: v, lines: nearest.lines}
	}
	return nearest.after(newComparison(job, s.scopeOf(ctx, job, nearest.view, v), nearest.view, v))
}

// learn takes in the findings of whole files.
func (f forecast) learn(known check.ByFile) {
	for path, findings := range known {
		f.lines[f.view.snapshot.Rel(path)] = startLines(findings)
	}
}

// after returns the forecast for the patched side of a comparison, whose original side f is about.
// The comparison need not have been checked.
func (f forecast) after(c *comparison) forecast {
	v := c.after.view
	next := forecast{view: v, lines: maps.Clone(f.lines)}
	for _, path := range c.scope.files {
		delete(next.lines, v.snapshot.Rel(path))
	}
	for _, cut := range c.after.slices {
		lines := startLines(cut.keep(c.patched[cut.path]))
		if !c.patched.Has(cut.path) {
			lines = uncheckedLines(v.module(cut.path).Functions(), cut)
		}
		file := v.snapshot.Rel(cut.path)
		old, isForecast := f.lines[file]
		for _, function := range c.scope.functions[cut.path] {
			if !function.Reached && (!isForecast || holdsAny(function.Before, old)) {
				lines = append(lines, function.After.FirstLine)
			}
		}
		next.lines[file] = lines
	}
	return next
}

// uncheckedLines stands for all of a slice.
func uncheckedLines(functions []outline.Function, cut slice) []int {
	lines := []int{outsideFunctions}
	for _, function := range functions {
		lines = append(lines, function.FirstLine)
	}
	return slices.DeleteFunc(lines, cut.isBlanked)
}
