package lsp

import (
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
)

// trace is what is left of an applied patch, in the editor and on disk, after the user's saves, undos and edits.
type trace struct {
	*appliedPatch
	traces []fileTrace
}

type fileTrace struct {
	*appliedFile
	// name is the file's name now. It is "" for a created or deleted file that is not there.
	name fspath.Rel
	// now is the text that the user has, and stored the one on disk. Both are nil if the file is not there.
	now, stored *overlay.Text
	// inEditor and onDisk say whether those texts have the patch's lines.
	inEditor, onDisk bool
	// isUnreported says that the editor has a later text than now.
	isUnreported bool
}

func (v *view) traceOf(a *appliedPatch) trace {
	t := trace{appliedPatch: a}
	for _, f := range a.files {
		file := fileTrace{appliedFile: f, name: v.nameNow(a, f)}
		if file.name != "" {
			file.stored = v.stored(a.Root.Join(file.name))
		}
		if file.stored != nil {
			file.now = v.document(a.Root.Join(file.name)).text
		}
		if before := f.unreported.Load(); before != nil {
			file.isUnreported = file.now.Same(before)
			if !file.isUnreported {
				f.unreported.CompareAndSwap(before, nil)
			}
		}
		if f.IsWritten() {
			file.onDisk = f.isIn(file.stored)
			file.inEditor = f.isIn(file.now)
		}
		if file.isUnreported {
			file.inEditor = !a.reverted
		}
		t.traces = append(t.traces, file)
	}
	return t
}

// nameNow asks the disk where a file is, since an editor can keep the buffer of a file that is gone.
func (v *view) nameNow(a *appliedPatch, f *appliedFile) fspath.Rel {
	switch {
	case f.Status == overlay.Renamed && v.isRenamedBack(a, f):
		return f.OldPath
	case f.Status == overlay.Renamed || f.Status == overlay.Modified:
		return f.Path
	}
	isTaken := slices.ContainsFunc(a.files, func(other *appliedFile) bool {
		return other.Status == overlay.Renamed && v.nameNow(a, other) == f.Path
	})
	if isTaken || v.stored(a.Root.Join(f.Path)) == nil {
		return ""
	}
	return f.Path
}

func (v *view) isRenamedBack(a *appliedPatch, f *appliedFile) bool {
	atOld, atNew := v.stored(a.Root.Join(f.OldPath)), v.stored(a.Root.Join(f.Path))
	if atOld == nil || atNew == nil {
		return atOld != nil
	}
	// Where the patch passes a name from one file to another, only the content tells which file has it.
	sharesName := slices.ContainsFunc(a.files, func(other *appliedFile) bool { return other.Path == f.OldPath || other.OldPath == f.Path })
	likeness := func(t *overlay.Text) float64 { return max(t.Likeness(f.Original), t.Likeness(f.Patched)) }
	return sharesName && likeness(atOld) > likeness(atNew)
}

// isRestored reports whether a deleted file is back. Another file that has taken its name does not count.
func (f fileTrace) isRestored() bool {
	const half = 0.5
	return f.stored != nil && f.stored.Likeness(f.Original) >= half
}

// isPresent reports whether the user has any of what the patch did to the file.
func (f fileTrace) isPresent() bool {
	switch f.Status {
	case overlay.Created:
		return f.name != ""
	case overlay.Deleted:
		return !f.isRestored()
	case overlay.Renamed:
		return f.inEditor || f.name != f.OldPath
	}
	return f.inEditor
}

// changesLines is false for a file of which the patch changes only the name, the mode or the line ends.
func (f *appliedFile) changesLines() bool { return f.IsWritten() && !f.Original.Same(f.Patched) }

// isUndone reports whether the user has taken back some of what the patch did to the file.
func (f fileTrace) isUndone() bool {
	if f.changesLines() && !f.inEditor {
		return true
	}
	return f.Status != overlay.Modified && !f.isPresent() || f.Status == overlay.Renamed && f.name == f.OldPath
}

func (t trace) isPresent() bool { return slices.ContainsFunc(t.traces, fileTrace.isPresent) }

func (t trace) isPartlyUndone() bool { return slices.ContainsFunc(t.traces, fileTrace.isUndone) }

// unsaved lists the files in which the editor and the disk disagree on the patch. Other unsaved work is not our concern.
func (t trace) unsaved() []fspath.Rel {
	return t.names(func(f fileTrace) bool { return f.inEditor != f.onDisk })
}

// behindOnDisk is unsaved for the moment after an edit, when the editor may not have reported all changes yet.
func (t trace) behindOnDisk() []fspath.Rel {
	return t.names(func(f fileTrace) bool { return f.stored != nil && f.changesLines() && f.onDisk == t.reverted })
}

func (t trace) names(matches func(fileTrace) bool) []fspath.Rel {
	names := []fspath.Rel{}
	for _, f := range t.traces {
		if matches(f) {
			names = append(names, f.name)
		}
	}
	return names
}

// isSettled reports whether nothing is left to save or to revert.
func (t trace) isSettled() bool {
	return len(t.unsaved()) == 0 && (t.reverted || !t.isPresent() || time.Since(t.at) > revertWindow)
}
