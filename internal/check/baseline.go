package check

import (
	"cmp"
	"math"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// ByFile holds findings by path. A file that was checked and is clean has an entry too.
type ByFile map[fspath.Abs][]finding.Finding

// maxRemembered is how many comparisons a baseline keeps, for a patch that comes again or reaches the disk.
const maxRemembered = 4

// Baseline holds what is known of the findings of a workspace as it is on disk, and follows the disk as it changes.
// V is a checker's view of one state of the workspace, and C is its record of one comparison.
type Baseline[V View[V], C Comparison[V]] struct {
	// View is the state that the findings describe. It is the zero value at first.
	View V
	// Findings has an entry for each file whose findings are all known.
	Findings ByFile
	// remembered holds the latest comparisons with View, the newest last.
	remembered []C
}

// View is all that a tool sees of one state of a workspace.
type View[V any] interface {
	comparable
	// Distance counts the files in which two views differ. It is Unrelated if they differ in more than files.
	Distance(other V) int
}

// Unrelated is the distance between two views that share no findings, such as those under two configurations.
const Unrelated = math.MaxInt

// Comparison is the check of a patch against a baseline's view.
type Comparison[V any] interface {
	// Patched returns the view with the patch.
	Patched() V
	// Promote turns the findings of the original view into those of the patched one. It returns false if it cannot.
	Promote(findings ByFile) bool
}

// Remember keeps a comparison with the current view.
func (b *Baseline[V, C]) Remember(c C) {
	b.remembered = append(b.remembered[max(0, len(b.remembered)+1-maxRemembered):], c)
}

// Recall returns the remembered comparisons with that very patched view.
func (b *Baseline[V, C]) Recall(patched V) []C {
	return slices.DeleteFunc(slices.Clone(b.remembered), func(c C) bool { return c.Patched().Distance(patched) > 0 })
}

// MoveTo follows the disk to a new view, and reports whether that differs from the last one.
// It forgets the findings of the files that affected names for the step between two views.
//
// An agent mostly writes the patch that it has just had checked. The findings of that check are then kept.
func (b *Baseline[V, C]) MoveTo(view V, affected func(from, to V) []fspath.Abs) (moved bool) {
	var none V
	distance := Unrelated
	if b.View != none {
		distance = b.View.Distance(view)
	}
	switch {
	case distance == Unrelated:
		*b = Baseline[V, C]{Findings: ByFile{}}
	case distance > 0:
		b.promoteNearest(view, distance)
		for _, path := range affected(b.View, view) {
			delete(b.Findings, path)
		}
		b.remembered = nil
	}
	b.View = view
	return distance > 0
}

// promoteNearest moves the baseline to the patched view that is nearest to the target, if any is nearer than limit.
func (b *Baseline[V, C]) promoteNearest(target V, limit int) {
	distance := func(c C) int { return c.Patched().Distance(target) }
	slices.SortStableFunc(b.remembered, func(x, y C) int { return cmp.Compare(distance(x), distance(y)) })
	for _, c := range b.remembered {
		if distance(c) < limit && c.Promote(b.Findings) {
			b.View = c.Patched()
			return
		}
	}
}

// Missing returns those of the paths whose findings are not known.
func (b *Baseline[V, C]) Missing(paths []fspath.Abs) []fspath.Abs {
	return slices.DeleteFunc(slices.Clone(paths), func(path fspath.Abs) bool {
		_, known := b.Findings[path]
		return known
	})
}
