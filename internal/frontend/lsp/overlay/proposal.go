// Package overlay maps a proposal onto the text that the user has now, which may differ from the text that was checked.
// It says where the findings show, and which edits apply the patch. It does no I/O, and knows no protocol.
package overlay

import (
	"sync/atomic"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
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
	// Path is the name after the patch. A deleted file keeps its old name here.
	Path fspath.Rel
	// OldPath is the name on disk today. It is empty for a created file.
	OldPath fspath.Rel
	// Label is the shortest end of Path that tells the file from the proposal's others.
	Label             string
	Original, Patched *Text
	// Content is the patched file as it would be stored.
	Content  []byte
	Findings []Finding

	change  patch.Change
	lines   *text.LineMap
	overlay atomic.Pointer[Overlay]
	applied atomic.Pointer[File]
}

// Finding is an introduced finding with its positions.
type Finding struct {
	finding.Finding
	// Patched is its span in the patched text.
	Patched Span
	// Cause is the hunk most likely to be behind it. Its File is nil if the patch has no hunk in a real file.
	Cause Hunk

	// original is its span in the original text.
	original Span
	// hasOriginal is false in a created file, and in one whose text the proposal does not hold.
	hasOriginal bool
}

// New groups a proposal's changes and findings by file.
func New(source *api.Proposal, types project.FileTypes) *Proposal {
	p := &Proposal{Proposal: source}
	byPath := map[fspath.Rel]*File{}
	for _, change := range source.Changes {
		file := changedFile(change)
		p.Files = append(p.Files, file)
		byPath[change.NewPath] = file
	}
	causes := newCauseIndex(p.Files, types)
	for _, f := range source.Introduced {
		content, known := source.Sources[f.File]
		file := byPath[f.File]
		if file == nil {
			file = UntouchedFile(f.File, FromDisk(content))
			file.Content = content
			byPath[f.File] = file
			p.Files = append(p.Files, file)
		}
		located := file.locate(f)
		located.hasOriginal = file.Status != Created && (known || file.Status != Untouched)
		located.Cause = causes.of(file, located)
		file.Findings = append(file.Findings, located)
	}
	labels := fspath.ShortestEnds(lists.Map(p.Files, func(f *File) fspath.Rel { return f.Path }))
	for _, file := range p.Files {
		file.Label = labels[file.Path]
	}
	return p
}

// UntouchedFile wraps a file that no patch changes, so that its lines can be followed through the user's edits.
func UntouchedFile(path fspath.Rel, content *Text) *File {
	return &File{Status: Untouched, Path: path, OldPath: path, Original: content, Patched: content}
}

// Applied returns the file as it is once the patch is on disk, so that its findings can be followed from there.
func (f *File) Applied() *File {
	if applied := f.applied.Load(); applied != nil {
		return applied
	}
	applied := UntouchedFile(f.Path, f.Patched)
	for _, found := range f.Findings {
		onDisk := Finding{Finding: found.Finding, Patched: found.Patched, original: found.Patched, hasOriginal: true}
		applied.Findings = append(applied.Findings, onDisk)
	}
	f.applied.Store(applied)
	return applied
}

// IsWritten reports whether the patch leaves new content or a new name for the file.
func (f *File) IsWritten() bool { return f.Status != Untouched && f.Status != Deleted }

func changedFile(change patch.Change) *File {
	file := &File{Status: Modified, Path: change.Path(), OldPath: change.OldPath, Content: change.New, change: change}
	old := change.Old
	switch {
	case change.OldPath == "" || change.Copy:
		file.Status = Created
		file.OldPath = ""
		old = nil
	case change.NewPath == "":
		file.Status = Deleted
	case change.NewPath != change.OldPath:
		file.Status = Renamed
	}
	file.Original, file.Patched = FromDisk(old), FromDisk(change.New)
	file.lines = text.NewLineMap(file.Original.String(), file.Patched.String())
	return file
}

// locate maps a finding back through the patch.
func (f *File) locate(found finding.Finding) Finding {
	located := Finding{Finding: found, Patched: f.Patched.span(found.Range)}
	var kept bool
	located.original, kept = mapSpan(located.Patched, f.lines.Backward, f.Original)
	if !kept {
		located.original = f.Original.wholeLine(f.Original.clamp(located.original.Start.Line))
	}
	return located
}

// LocateLine returns a finding that covers one line of the patched text, counted from 0. It is nil if there is no such line.
func (f *File) LocateLine(line int) *Finding {
	if line < 0 || line >= len(f.Patched.lines) {
		return nil
	}
	original, _ := f.lines.Backward(line)
	return &Finding{
		Patched:     f.Patched.wholeLine(line),
		original:    f.Original.wholeLine(f.Original.clamp(original)),
		hasOriginal: f.Status != Created,
	}
}

// mapSpan moves a span to another version of its text, and says whether its first line is kept there.
// A span that loses its last line ends with its first.
func mapSpan(span Span, follow func(int) (int, bool), to *Text) (Span, bool) {
	first, kept := follow(span.Start.Line)
	last, lastKept := follow(span.End.Line)
	moved := Span{Point{first, span.Start.Column}, Point{last, span.End.Column}}
	if !lastKept {
		moved.End = to.lineEnd(first)
	}
	return moved, kept
}

// FirstHunk is where the patch starts in the file. If the patch changes no line, it is an empty hunk at line 0.
func (f *File) FirstHunk() Hunk {
	if hunks := f.lines.Hunks(); len(hunks) > 0 {
		return Hunk{f, hunks[0]}
	}
	return Hunk{File: f}
}

// FirstChange is the start of the first hunk in the patched text.
func (f *File) FirstChange() Point { return Point{Line: f.Patched.clamp(f.FirstHunk().lines.NewStart)} }

// OldContent is the file as it was stored before the patch.
func (f *File) OldContent() []byte { return f.change.Old }
