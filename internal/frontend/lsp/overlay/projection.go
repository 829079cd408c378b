// Package overlay lays a proposal over the text that a person has now: where its findings show, and which edits apply it.
// It does no I/O, and knows no protocol.
package overlay

import (
	"sync/atomic"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Status says what a patch does to a file.
type Status string

// The statuses. A copy is Created, and a file is Untouched when only its findings change.
const (
	Created   Status = "created"
	Modified  Status = "modified"
	Renamed   Status = "renamed"
	Deleted   Status = "deleted"
	Untouched Status = "untouched"
)

// Proposal is a proposal arranged by file. It is safe for concurrent use.
type Proposal struct {
	*api.Proposal
	// Files lists the patched files, and then the untouched ones that have findings.
	Files []*File
}

// File is one file of a proposal.
type File struct {
	Status Status
	// Path is the name after the patch or, for a deletion, before it. RealPath is the name today: "" for a created file.
	Path, RealPath    string
	Original, Patched *Text
	// Content is the patched file as it would be stored.
	Content  []byte
	Findings []Finding

	change  patch.Change
	lines   *text.LineMap
	overlay atomic.Pointer[Overlay]
}

// Finding is an introduced finding with its places.
type Finding struct {
	finding.Finding
	// Patched is its place in the patched text.
	Patched Span
	// Cause is the hunk most likely to be behind it. Its File is nil if the patch has no hunk in a real file.
	Cause Hunk

	// original is its place in the original text. Only a finding in a real, readable file is anchored there.
	original Span
	anchored bool
}

// New arranges a proposal.
func New(source *api.Proposal, types project.FileTypes) *Proposal {
	p := &Proposal{Proposal: source}
	byPath := map[string]*File{}
	for _, change := range source.Changes {
		file := changedFile(change)
		p.Files = append(p.Files, file)
		byPath[string(change.NewPath)] = file
	}
	causes := findCauses(p.Files, types)
	for _, f := range source.Introduced {
		file := byPath[string(f.File)]
		if file == nil {
			content := FromDisk(source.Sources[f.File])
			file = &File{Status: Untouched, Path: string(f.File), RealPath: string(f.File), Original: content, Patched: content, Content: source.Sources[f.File]}
			p.Files, byPath[string(f.File)] = append(p.Files, file), file
		}
		placed := file.place(f)
		_, known := source.Sources[f.File]
		placed.anchored = file.Status != Created && (known || file.Status != Untouched)
		placed.Cause = causes.of(file, placed)
		file.Findings = append(file.Findings, placed)
	}
	return p
}

func changedFile(change patch.Change) *File {
	file := &File{Status: Modified, Path: string(change.Path()), RealPath: string(change.OldPath), Content: change.New, change: change}
	old := change.Old
	switch {
	case change.OldPath == "" || change.Copy:
		file.Status, file.RealPath, old = Created, "", nil
	case change.NewPath == "":
		file.Status = Deleted
	case change.NewPath != change.OldPath:
		file.Status = Renamed
	}
	file.Original, file.Patched = FromDisk(old), FromDisk(change.New)
	file.lines = text.NewLineMap(file.Original.String(), file.Patched.String())
	return file
}

// place maps a finding back through the patch.
func (f *File) place(found finding.Finding) Finding {
	placed := Finding{Finding: found, Patched: f.Patched.span(found.Range)}
	var kept bool
	if placed.original, kept = carry(placed.Patched, f.lines.Backward, f.Original); !kept {
		placed.original = f.Original.wholeLine(f.Original.clamp(placed.original.Start.Line))
	}
	return placed
}

// carry moves a span to another version of its text, and says whether its first line is kept there.
// A span that loses its last line ends with its first.
func carry(span Span, follow func(int) (int, bool), to *Text) (Span, bool) {
	first, kept := follow(span.Start.Line)
	last, lastKept := follow(span.End.Line)
	moved := Span{Point{first, span.Start.Column}, Point{last, span.End.Column}}
	if !lastKept {
		moved.End = to.lineEnd(first)
	}
	return moved, kept
}

// FirstHunk is where the patch starts in the file: line 0, if it changes no line.
func (f *File) FirstHunk() Hunk {
	if hunks := f.lines.Hunks(); len(hunks) > 0 {
		return Hunk{f, hunks[0]}
	}
	return Hunk{File: f}
}

// FirstChange is the start of the first hunk in the patched text.
func (f *File) FirstChange() Point { return Point{Line: f.Patched.clamp(f.FirstHunk().lines.NewStart)} }
