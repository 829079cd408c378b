package patch

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

// A step is what a section does in the formats that agents' own tools use. Unlike the sections of a diff, steps happen strictly
// in turn, and one that writes a path replaces whatever is there.
type step interface {
	// apply returns the file's new text.
	apply(in *draftFile) (string, error)
	// reversed returns the step that undoes this one, or says what this one fails to record.
	reversed() (undo step, lacks string)
}

// draftFile is the file that a step works on.
type draftFile struct {
	path, text string
	// onDisk is the file before any step.
	onDisk []byte
	// exists is cleared by a step that removes the file.
	exists  bool
	repairs *repairs
	// maxBytes is 0 if a file may have any size.
	maxBytes int
}

func (f *draftFile) fail(label, format string, args ...any) error {
	return &Error{File: f.path, Reason: label + ": " + fmt.Sprintf(format, args...)}
}

func (f *draftFile) missing(label string) error {
	return f.fail(label, "the file does not exist; give its path from the workspace's root")
}

// SizeError says that a step would make a file larger than Options.MaxFileBytes.
type SizeError struct{ Path string }

func (e *SizeError) Error() string { return e.Path + " would grow too large" }

func (d *Draft) addStep(oldPath, newPath string, s step) {
	d.gitDisagrees = true
	d.commits[0] = append(d.commits[0], &Section{OldPath: oldPath, NewPath: newPath, step: s})
}

// maxStepBytes bounds the bytes that steps go through. Each costs its whole file, since it sees what the one before it left.
const maxStepBytes = 256 << 20

func (t *tree) applyStep(s *Section) error {
	old, err := t.lookup(s.OldPath)
	if err != nil {
		return err
	}
	var f file
	if old != nil {
		f = *old
	}
	var in draftFile
	content, made, err := recode(s.OldPath, f.Content, false, func(text string, r *repairs) (string, error) {
		in = draftFile{path: s.OldPath, text: text, exists: old != nil, repairs: r, maxBytes: t.maxFileBytes}
		in.onDisk = t.disk[s.OldPath].Content
		result, err := s.step.apply(&in)
		if err == nil && t.maxFileBytes > 0 && len(result) > maxExpansion*t.maxFileBytes {
			err = &SizeError{s.OldPath}
		}
		return result, err
	})
	if err != nil {
		return err
	}
	t.stepBytes += max(len(f.Content), len(content))
	if t.stepBytes > maxStepBytes {
		return &Error{File: s.Path(), Reason: "there are too many edits for files of this size; merge them, or send a unified diff"}
	}
	t.repairs.addAll(made)
	t.files[s.OldPath] = nil
	if s.NewPath == "" || old != nil && !in.exists {
		return nil
	}
	if _, err := t.lookup(s.NewPath); err != nil {
		return err
	}
	f.Content = content
	t.files[s.NewPath] = &f
	return nil
}

// maxExpansion is how many times longer a file's text can be than its bytes. The caller applies the exact limit to the result.
const maxExpansion = utf8.UTFMax

// removal deletes a file, whatever it holds.
type removal struct{ label string }

func (r removal) apply(in *draftFile) (string, error) {
	if !in.exists {
		return "", in.missing(r.label)
	}
	return in.text, nil
}

func (r removal) reversed() (step, string) {
	return nil, r.label + " does not say what the deleted file held"
}

// overwrite gives a file, which need not exist, its whole text.
type overwrite struct{ label, text string }

func (o overwrite) apply(in *draftFile) (string, error) {
	if strings.Contains(o.text, "\r\n") || 2*strings.Count(in.text, "\r\n") <= strings.Count(in.text, "\n") {
		return o.text, nil
	}
	return withEnding(o.text, "\r\n"), nil
}

func (o overwrite) reversed() (step, string) {
	return nil, o.label + " does not say what the file held before"
}

// creation is an overwrite that claims to make a new file.
type creation struct{ overwrite }

func (c creation) apply(in *draftFile) (string, error) {
	if in.exists {
		in.repairs.add(in.path, 0, "the added file exists already, and was replaced as Codex does")
	}
	return c.overwrite.apply(in)
}

func (c creation) reversed() (step, string) { return retraction{c.label, c.text, true}, "" }

// addition appends text to a file, which need not exist. With onlyNew, the file must hold nothing yet.
type addition struct {
	label, text string
	onlyNew     bool
}

func (a addition) apply(in *draftFile) (string, error) {
	switch {
	case in.text == "":
		return a.text, nil
	case a.onlyNew:
		return "", in.fail(a.label, "an empty old_string creates a file, but this one exists; quote the text to replace, or give content")
	case a.text == "":
		return in.text, nil
	}
	return terminated(in.text) + withEnding(a.text, lastEnding(in.text)), nil
}

func (a addition) reversed() (step, string) { return retraction{a.label, a.text, a.onlyNew}, "" }

// retraction takes text off the end of a file, and removes the file if that was all of it. With whole, it has to be.
type retraction struct {
	label, text string
	whole       bool
}

func (r retraction) apply(in *draftFile) (string, error) {
	if !in.exists {
		return "", in.missing(r.label)
	}
	lines, run := text.Lines(in.text), text.Lines(r.text)
	at := len(lines) - len(run)
	switch index := (lineIndex{lines: lines, key: withoutEnding}); {
	case at > 0 && r.whole:
		return "", in.fail(r.label, "the file has %d lines, but was created with %d", len(lines), len(run))
	case at < 0 || !index.matchesAt(run, at):
		return "", in.fail(r.label, "the file does not end with the added text: %s", nearest(lines, run, max(at, 0), "the patch"))
	}
	in.exists = at > 0
	return strings.Join(lines[:at], ""), nil
}

func (r retraction) reversed() (step, string) { return addition{r.label, r.text, r.whole}, "" }
