package overlay

import (
	"fmt"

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
	}
	if now.Same(f.Patched) && now.IsBlank() {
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
