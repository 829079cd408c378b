package pyright

import (
	"context"
	"maps"
	"math"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// maxRemembered is how many comparisons are kept for a patch that comes again, or reaches the disk.
const maxRemembered = 4

// baseline holds what is known of the findings of the workspace as it is on disk.
type baseline struct {
	view    *view
	setting check.Setting
	// findings has an entry for each file whose findings are all known.
	findings byFile
	// ordered holds all findings as one pull in the command line's order gave them, or is nil. A strict check uses no others.
	ordered byFile
	// remembered holds the latest comparisons with this view, the newest last.
	remembered []*comparison
}

// store keeps the findings of a slice that is a whole file.
func (b *baseline) store(cut slice, findings []finding.Finding) {
	if len(cut.blanked) == 0 {
		b.findings[cut.path] = findings
	}
}

func (b *baseline) missing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, known := b.findings[path]
		return known
	})
}

func (b *baseline) remember(c *comparison) {
	b.remembered = append(b.remembered[max(0, len(b.remembered)+1-maxRemembered):], c)
}

// recall returns the comparison with the job's patched view in its mode, or nil.
func (b *baseline) recall(job *check.Job, after *view) *comparison {
	for _, c := range b.remembered {
		differs := func(path string) bool { return c.after.view.files[path] != after.files[path] } // which settles most at once
		if c.mode == job.Mode && !job.Touches(differs) && c.after.view.distance(after) == 0 {
			return c
		}
	}
	return nil
}

// moveTo follows the disk, and forgets the findings that the change can have altered.
func (c *Checker) moveTo(ctx context.Context, v *view, setting check.Setting) {
	b := &c.baseline
	if b.view == nil || b.view.setup != v.setup {
		*b = baseline{findings: byFile{}}
	} else if distance := b.view.distance(v); distance > 0 {
		var nearest *comparison
		for _, checked := range b.remembered {
			if d := checked.after.view.distance(v); d < distance && checked.mode != config.Quick {
				nearest, distance = checked, d
			}
		}
		if nearest != nil {
			b.promote(nearest)
		}
		for _, path := range c.reach(ctx, setting, b.view, v).Files {
			delete(b.findings, path)
		}
		b.ordered, b.remembered = nil, nil
	}
	b.view, b.setting = v, setting
}

// promote makes the patched side of a comparison the baseline. The functions that it left out keep their findings.
func (b *baseline) promote(c *comparison) {
	promoted := byFile{}
	for _, cut := range c.after.slices {
		old, known := b.findings[cut.path]
		if !known && len(cut.blanked) > 0 {
			continue
		}
		findings := cut.keep(c.patched[cut.path])
		for _, function := range c.scope.Functions[cut.path] {
			for _, f := range old {
				if !function.Reached && compareToLine(function.Before, f.Range.StartLine) == 0 {
					shift := function.After.FirstLine - function.Before.FirstLine
					f.Range.StartLine, f.Range.EndLine = f.Range.StartLine+shift, f.Range.EndLine+shift
					findings = append(findings, f)
				}
			}
		}
		promoted[cut.path] = findings
	}
	for _, path := range c.scope.Files {
		delete(b.findings, path)
	}
	maps.Copy(b.findings, promoted)
	b.view = c.after.view
}

// distance counts the files in which two views differ. Another setup is farther than any.
func (v *view) distance(other *view) int {
	if v.setup != other.setup {
		return math.MaxInt
	}
	return len(vfs.Diff(v.files, other.files))
}
