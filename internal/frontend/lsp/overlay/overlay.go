package overlay

import "shadowlens/internal/base/text"

// Overlay follows the lines of a file from the text that was checked to the text that the user has now.
type Overlay struct {
	now   *Text
	lines *text.LineMap
}

// OverlayOn maps the file onto its present text. It caches the last result.
func (f *File) OverlayOn(now *Text) *Overlay {
	o := f.overlay.Load()
	if o == nil || o.now != now {
		// Editors disagree on how to read a file that is not UTF-8.
		o = newOverlay(f.Original, now, f.Original.raw != nil)
		f.overlay.Store(o)
	}
	return o
}

func newOverlay(checked, now *Text, asciiOnly bool) *Overlay {
	o := &Overlay{now: now}
	if before, after := checked.normalized(asciiOnly), now.normalized(asciiOnly); before != after {
		o.lines = text.NewLineMap(before, after)
	}
	return o
}

// FindingSpan says where a finding shows. It returns false for a created file, and once the user has changed the line.
func (o *Overlay) FindingSpan(f Finding) (Span, bool) {
	span, kept := mapSpan(f.original, o.lines.Forward, o.now)
	return span, kept && f.hasOriginal
}

// HunkSpan covers the lines that a hunk removes or, for an insertion, the line before it.
// If the user has changed those lines, it gives the nearest ones.
func (o *Overlay) HunkSpan(h Hunk) Span {
	first, last := h.lines.OldStart, h.lines.OldStart+h.lines.OldLines-1
	if h.lines.OldLines == 0 {
		first = max(last, 0)
	}
	first, _ = o.lines.Forward(first)
	last, _ = o.lines.Forward(max(last, 0))
	return Span{Point{Line: o.now.clamp(first)}, o.now.lineEnd(o.now.clamp(max(first, last)))}
}

// HunkStart is the line at which a hunk starts now.
func (o *Overlay) HunkStart(h Hunk) int { return o.Line(h.lines.OldStart) }

// Line is where a line of the checked text is now or, if the user has changed it, the nearest one.
func (o *Overlay) Line(checked int) int {
	line, _ := o.lines.Forward(checked)
	return o.now.clamp(line)
}
