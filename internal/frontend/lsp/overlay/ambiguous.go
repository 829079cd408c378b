package overlay

import (
	"sort"

	"shadowlens/internal/base/text"
)

// isAmbiguous reports whether the user's edits could equally be read so that a hunk belongs elsewhere, or is gone.
// A diff picks any one of the alignments that keep the most lines. If the patch replaces the body of f,
// and the user has since added g, the diff may take either "pass" for the old one:
//
//	def f():
//	    pass
//	def g():
//	    pass
func (o *Overlay) isAmbiguous(checked *Text, h text.Hunk) bool {
	from, to := h.OldStart, h.OldStart+h.OldLines
	if h.OldLines == 0 {
		from, to = from-1, to+1
	}
	if from < 0 || to > len(checked.lines) {
		return false // an end of the file holds it in place
	}
	changes := o.lines.Hunks()
	next := sort.Search(len(changes), func(i int) bool { return changes[i].OldStart >= to })
	if next > 0 {
		// The kept lines from the change above through the hunk might start inside that change.
		c := changes[next-1]
		start := c.OldStart + c.OldLines
		if checked.repeatsIn(start, to, checked, c.OldStart, c.OldLines) ||
			checked.repeatsIn(start, to, o.now, c.NewStart, c.NewLines) {
			return true
		}
	}
	if next == len(changes) {
		return false
	}
	// The kept lines from the hunk up to the change below might end inside it.
	c := changes[next]
	back := c.OldStart - from - 1
	return checked.repeatsIn(from, c.OldStart, checked, c.OldStart-back, c.OldLines) ||
		checked.repeatsIn(from, c.OldStart, o.now, c.NewStart-back, c.NewLines)
}

// repeatsIn reports whether the lines from start up to end also begin at one of count lines of other, from first on.
func (t *Text) repeatsIn(start, end int, other *Text, first, count int) bool {
	for at := first; at < first+count; at++ {
		n := 0
		for start+n < end && t.line(start+n) == other.line(at+n) {
			n++
		}
		if start+n == end {
			return true
		}
	}
	return false
}
