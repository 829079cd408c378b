package overlay

import "shadowlens/internal/base/text"

// Overlay follows the lines of a file from the text that was checked to the text that the person has now.
type Overlay struct {
	now   *Text
	lines *text.LineMap
}

// On lays the file over its present text. The last answer is remembered.
func (f *File) On(now *Text) *Overlay {
	o := f.overlay.Load()
	if o == nil || o.now != now {
		// Editors disagree on how to read a file that is not UTF-8.
		o = newOverlay(f.Original, now, f.Original.raw != nil)
		f.overlay.Store(o)
	}
	return o
}

func newOverlay(checked, now *Text, loose bool) *Overlay {
	o := &Overlay{now: now}
	if before, after := checked.comparable(loose), now.comparable(loose); before != after {
		o.lines = text.NewLineMap(before, after)
	}
	return o
}

// Mark says where a finding shows. It has no place in a created file, nor once its line has been changed.
func (o *Overlay) Mark(f Finding) (Span, bool) {
	span, kept := carry(f.original, o.lines.Forward, o.now)
	return span, kept && f.anchored
}

// Hunk spans the lines that a hunk removes or, for an insertion, the line before. If they have been changed, it gives the nearest.
func (o *Overlay) Hunk(h Hunk) Span {
	first, last := h.lines.OldStart, h.lines.OldStart+h.lines.OldLines-1
	if h.lines.OldLines == 0 {
		first = max(last, 0)
	}
	first, _ = o.lines.Forward(first)
	last, _ = o.lines.Forward(max(last, 0))
	return Span{Point{Line: o.now.clamp(first)}, o.now.lineEnd(o.now.clamp(max(first, last)))}
}

// Above is the start of the line that a lens for the hunk stands above.
func (o *Overlay) Above(h Hunk) Point {
	line, _ := o.lines.Forward(h.lines.OldStart)
	return Point{Line: o.now.clamp(line)}
}
