package patch

import (
	"errors"
	"slices"

	"shadowlens/internal/base/lists"
)

// Revert is Apply for a draft that is on disk already. In its changes New is what is on disk, and Old what was there before.
// It fails with an *Error if the files do not hold the draft's result, or if the draft does not record what it replaced.
func (d *Draft) Revert(read func(path string) (Original, error)) (*Patch, error) {
	undo := &Draft{strict: d.strict, repairs: d.repairs, gitDisagrees: d.gitDisagrees, maxFileBytes: d.maxFileBytes}
	for _, commit := range slices.Backward(d.commits) {
		var sections []*Section
		for _, s := range slices.Backward(commit) {
			back, lacks := s.reversed()
			if lacks != "" {
				return nil, &Error{File: s.Path(), Reason: "already_applied needs the patch's reverse, but " + lacks +
					"; send the output of `git diff` instead"}
			}
			sections = append(sections, back)
		}
		undo.commits = append(undo.commits, sections)
	}
	p, err := undo.Apply(read)
	if misfit, ok := errors.AsType[*Error](err); ok {
		reason := "already_applied is set, but the patch cannot be undone on the files on disk: " + misfit.Reason
		return nil, &Error{File: misfit.File, Hunk: misfit.Hunk, Reason: reason}
	} else if err != nil {
		return nil, err
	}
	p.Changes = lists.Map(p.Changes, Change.Reversed)
	sortChanges(p.Changes)
	if p.Normalized != "" {
		p.Normalized = Diff(p.Changes)
	}
	return p, nil
}

// reversed returns the section that undoes s, or says what s fails to record.
func (s *Section) reversed() (back *Section, lacks string) {
	back = &Section{OldPath: s.NewPath, NewPath: s.OldPath, fault: s.fault}
	if s.whole != nil {
		back.whole = &contents{before: s.whole.after, after: s.whole.before}
	}
	showsText := len(s.hunks) > 0 || s.whole != nil
	switch {
	case s.step != nil:
		back.step, lacks = s.step.reversed()
		return back, lacks
	case s.NewPath == "" && !showsText && !s.wasEmpty:
		return nil, "the deletion does not show the file's lines"
	case s.OldPath == "" && !showsText:
		back.NewPath = back.OldPath
		back.step = retraction{label: "the creation", whole: true}
	case s.Copies:
		back.NewPath = ""
		back.discards = true
	case s.executable != nil:
		back.executable = new(!*s.executable)
	}
	for _, h := range s.hunks {
		back.hunks = append(back.hunks, h.reversed())
	}
	return back, ""
}

// Undo returns what a file held before the section's hunks made it into content.
func (s *Section) Undo(content []byte) ([]byte, error) {
	back, _ := s.reversed()
	if back == nil || len(back.hunks) == 0 {
		return content, nil
	}
	before, _, err := edit(s.Path(), content, back.hunks)
	return before, err
}

func (h *hunk) reversed() *hunk {
	back := *h
	back.stated.oldStart, back.stated.newStart = h.stated.newStart, h.stated.oldStart
	back.stated.oldLines, back.stated.newLines = h.stated.newLines, h.stated.oldLines
	back.lines = slices.Clone(h.lines)
	for i, l := range back.lines {
		switch l.sign {
		case added:
			back.lines[i].sign = removed
		case removed:
			back.lines[i].sign = added
		}
	}
	return &back
}
