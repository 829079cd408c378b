package overlay

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

// Edit replaces a span of the present text.
type Edit struct {
	Span Span
	Text string
}

// Edits returns the hunks of a modified or renamed file as edits of its present text, in order.
// It fails if that text has changed under one of them, or so that the position of one is ambiguous.
func (f *File) Edits(now *Text) ([]Edit, error) {
	hunks := f.lines.Hunks()
	if len(hunks) > 0 && f.Original.raw != nil {
		if err := f.checkDecoding(now); err != nil {
			return nil, err
		}
	}
	if len(hunks) > 0 && f.isStillEmpty(now) {
		content, err := f.NewText()
		return []Edit{{now.Whole(), content}}, err
	}
	o := newOverlay(f.Original, now, false)
	var edits []Edit
	for _, h := range hunks {
		first, fits := o.locateHunk(h, len(f.Original.lines))
		if !fits {
			return nil, fmt.Errorf("%s has been edited at line %d, which the patch changes too; undo that edit or ask for a new patch",
				f.OldPath, o.HunkStart(Hunk{f, h})+1)
		}
		if o.isAmbiguous(f.Original, h) {
			return nil, fmt.Errorf("%s has been edited near line %d, and the lines that the patch changes "+
				"cannot be told from others like them; undo that edit, or save and ask for a new patch", f.OldPath, first+1)
		}
		edit := f.edit(h, first, now)
		if !utf8.ValidString(edit.Text) {
			return nil, f.notUTF8Error()
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// isStillEmpty allows for editors that give an empty file one blank line.
func (f *File) isStillEmpty(now *Text) bool {
	return len(f.Original.lines) == 0 && now.IsBlank()
}

// checkDecoding keeps an edit from making the editor save a file that it has misread.
func (f *File) checkDecoding(now *Text) error {
	switch {
	case now.raw != nil:
		return fmt.Errorf("%s is not UTF-8; open it in its own encoding, and apply again", f.OldPath)
	case strings.ContainsRune(now.String(), utf8.RuneError) && !strings.Contains(f.Original.String(), string(utf8.RuneError)):
		return fmt.Errorf("the editor has misread %s, which is not UTF-8; reopen it in its own encoding, and apply again", f.OldPath)
	}
	return nil
}

func (f *File) notUTF8Error() error {
	return fmt.Errorf("the patch writes bytes to %s that are not UTF-8, which an editor cannot be sent; let the agent apply it", f.Path)
}

// locateHunk finds the line at which a hunk starts now. The lines that it removes must still be together,
// and so must the two that an insertion goes between.
func (o *Overlay) locateHunk(h text.Hunk, total int) (first int, fits bool) {
	follow := func(line int) (int, bool) {
		switch line {
		case -1:
			return -1, true
		case total:
			return len(o.now.lines), true
		}
		return o.lines.Forward(line)
	}
	from, to := h.OldStart, h.OldStart+h.OldLines-1
	if h.OldLines == 0 {
		from, to = to, from
	}
	first, _ = follow(h.OldStart)
	for line := from; line <= to; line++ {
		if at, kept := follow(line); !kept || at-first != line-h.OldStart {
			return 0, false
		}
	}
	return first, true
}

// edit turns a hunk into an edit of the present text, in which it starts at the line first.
func (f *File) edit(h text.Hunk, first int, now *Text) Edit {
	stored := f.Original.newline()
	newline := now.newline()
	if newline == "" {
		newline = "\n"
	} else if stored == "" {
		stored = f.Patched.newline()
	}
	// The added lines take the editor's line end if that is not the stored file's.
	convert := now.newline() != "" && newline != stored
	// The patch's last line may lack a line end, and needs one if the user has added lines below it.
	followed := first+h.OldLines < len(now.lines)
	var added strings.Builder
	for n := h.NewStart; n < h.NewStart+h.NewLines; n++ {
		line := f.Patched.lines[n]
		if hasLineEnd(line) && convert || !hasLineEnd(line) && followed {
			line = f.Patched.line(n) + newline
		}
		added.WriteString(line)
	}
	edit := Edit{Span{now.lineStart(first), now.lineStart(first + h.OldLines)}, added.String()}
	if edit.Span.Start.Line < first {
		edit.Text = newline + edit.Text // the user has removed the last line's terminator
	}
	return edit
}

// NewText returns what an editor must put in a created file.
func (f *File) NewText() (string, error) {
	if f.Patched.raw != nil {
		return "", f.notUTF8Error()
	}
	return f.Patched.String(), nil
}

// Unchanged reports whether the present text is still the one that was checked.
func (f *File) Unchanged(now *Text) bool {
	return f.isStillEmpty(now) || len(f.OverlayOn(now).lines.Hunks()) == 0
}

// ManualSteps lists what the patch does to the file that no edit of its text can do.
func (f *File) ManualSteps() []string {
	if !f.IsWritten() {
		return nil
	}
	var steps []string
	path := string(f.Path)
	wasExecutable := f.change.OldExecutable && f.Status != Created
	if f.change.NewExecutable && !wasExecutable {
		steps = append(steps, "make "+path+" executable (chmod +x)")
	} else if wasExecutable && !f.change.NewExecutable {
		steps = append(steps, "make "+path+" not executable (chmod -x)")
	}
	from, to := f.Original.encoding, f.Patched.encoding
	if from.HasBOM() != to.HasBOM() || from != to && f.Patched.raw != nil {
		steps = append(steps, "set the encoding of "+path)
	}
	before, after := f.Original.newline(), f.Patched.newline()
	if before != after && before != "" && after != "" {
		steps = append(steps, "change the line ends of "+path)
	}
	return steps
}
