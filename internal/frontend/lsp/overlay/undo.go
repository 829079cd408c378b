package overlay

import (
	"fmt"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// Rewritten returns a file that goes from one text and name to another.
func Rewritten(oldPath, path fspath.Rel, before, after *Text) *File {
	f := &File{Status: Modified, OldPath: oldPath, Path: path, Original: before, Patched: after}
	if oldPath != path {
		f.Status = Renamed
	}
	f.lines = text.NewLineMap(before.String(), after.String())
	return f
}

// Undo returns a later text of the file without the hunks. A hunk that is gone already is passed over, and all other work is kept.
// It fails if that work has changed a hunk's lines, or has put its place in doubt.
func (f *File) Undo(now *Text) (*Text, error) {
	if len(f.lines.Hunks()) == 0 || now.Same(f.Original) && !now.Same(f.Patched) {
		return now, nil
	} else if now.Same(f.Patched) && now.IsBlank() {
		return f.Original, nil
	}
	back := &File{Original: f.Patched, Patched: f.Original}
	sinceAfter, sinceBefore := newOverlay(f.Patched, now, false), newOverlay(f.Original, now, false)
	var edits []Edit
	for _, h := range f.lines.Hunks() {
		reversed := text.Hunk{OldStart: h.NewStart, OldLines: h.NewLines, NewStart: h.OldStart, NewLines: h.OldLines}
		if first, fits := sinceAfter.place(f.Patched, reversed); fits {
			edits = append(edits, back.edit(reversed, first, now))
		} else if _, undone := sinceBefore.place(f.Original, h); !undone {
			return nil, fmt.Errorf("%s has been edited at or beside line %d, which the patch changed; undo that edit first",
				f.Path, sinceAfter.HunkStart(Hunk{back, reversed})+1)
		}
	}
	return now.With(edits), nil
}

// place finds the line at which a hunk starts now, if there is no doubt of it.
func (o *Overlay) place(checked *Text, h text.Hunk) (first int, fits bool) {
	first, fits = o.locateHunk(h, len(checked.lines))
	return first, fits && !o.isAmbiguous(checked, h)
}

// With returns the text after edits that are in order. Without any, it is the very same Text.
func (t *Text) With(edits []Edit) *Text {
	if len(edits) == 0 {
		return t
	}
	content := t.String()
	var edited strings.Builder
	done := 0
	for _, edit := range edits {
		edited.WriteString(content[done:t.offset(edit.Span.Start)])
		edited.WriteString(edit.Text)
		done = t.offset(edit.Span.End)
	}
	edited.WriteString(content[done:])
	return &Text{lines: text.PythonLines(edited.String()), bom: t.bom, raw: t.raw, encoding: t.encoding}
}

// offset counts the bytes before a point.
func (t *Text) offset(at Point) int {
	n := text.Convert(t.line(at.Line), at.Column, text.CodePoints, text.Bytes)
	for _, line := range t.lines[:min(at.Line, len(t.lines))] {
		n += len(line)
	}
	return n
}

// Whole spans all of the text.
func (t *Text) Whole() Span { return Span{End: t.lineStart(len(t.lines))} }

// IsBlank reports whether the text is empty, or is the one blank line that some editors give an empty file.
func (t *Text) IsBlank() bool { return len(t.lines) <= 1 && t.line(0) == "" }

// Same reports whether two texts have the same lines, whatever their line ends. It is false if either is nil.
func (t *Text) Same(other *Text) bool {
	if t == nil || other == nil {
		return false
	}
	return t == other || t.IsBlank() && other.IsBlank() || t.normalized(false) == other.normalized(false)
}

// Likeness is the share of their lines that two texts have in common, from 0 to 1.
func (t *Text) Likeness(other *Text) float64 {
	if t.Same(other) {
		return 1
	}
	differing := 0
	for _, h := range newOverlay(t, other, false).lines.Hunks() {
		differing += h.OldLines + h.NewLines
	}
	return 1 - float64(differing)/float64(len(t.lines)+len(other.lines))
}

// OldContent is the file as it was stored before the patch.
func (f *File) OldContent() []byte { return f.change.Old }
