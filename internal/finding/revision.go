package finding

import (
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// Revision describes how a patch changes one file. It is safe for concurrent use.
type Revision struct {
	// OldFile is empty for a file that the patch creates, and NewFile for one that it deletes. They differ for a rename.
	OldFile, NewFile fspath.Rel
	// lines and anchors are put off until a finding needs them.
	lines   func() *text.LineMap
	anchors func() (before, after Anchors)
}

// NewRevision compares two texts of a file.
func NewRevision(oldFile, newFile fspath.Rel, oldText, newText string, anchors AnchorFunc) *Revision {
	oldText, newText = strings.TrimPrefix(oldText, text.BOM), strings.TrimPrefix(newText, text.BOM)
	return &Revision{
		OldFile: oldFile, NewFile: newFile,
		lines: sync.OnceValue(func() *text.LineMap { return text.NewLineMap(oldText, newText) }),
		anchors: sync.OnceValues(func() (Anchors, Anchors) {
			before, after := anchors(oldText), anchors(newText)
			if before.Subject == nil || after.Subject == nil {
				return lineAnchors(oldText), lineAnchors(newText)
			}
			return before, after
		}),
	}
}

// side is the time before a patch, or after it.
type side int

const (
	original side = iota
	patched
)

func (r *Revision) file(s side) fspath.Rel {
	if s == original {
		return r.OldFile
	}
	return r.NewFile
}

// Keeps reports whether a line of the patched file was there before.
func (r *Revision) Keeps(line int) bool {
	_, kept := r.follow(patched, line)
	return kept
}

// Removes reports whether the patch takes any line from the file, as it does from one that it renames or deletes.
func (r *Revision) Removes() bool {
	removes := func(h text.Hunk) bool { return h.OldLines > 0 }
	return r.OldFile != "" && (r.OldFile != r.NewFile || slices.ContainsFunc(r.lines().Hunks(), removes))
}

// follow says where a line of one side is on the other, if the patch keeps it. A nil Revision keeps every line.
func (r *Revision) follow(s side, line int) (other int, kept bool) {
	switch {
	case r == nil:
		return line, true
	case r.OldFile == "" || r.NewFile == "":
		return 0, false
	case s == original:
		other, kept = r.lines().Forward(line - 1)
	default:
		other, kept = r.lines().Backward(line - 1)
	}
	return other + 1, kept
}

func byFile(revisions []*Revision, s side) map[fspath.Rel]*Revision {
	index := map[fspath.Rel]*Revision{}
	for _, r := range revisions {
		if file := r.file(s); file != "" {
			index[file] = r
		}
	}
	return index
}
