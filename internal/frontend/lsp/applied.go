package lsp

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/lsp/overlay"
)

// revertWindow is how long a patch that is all saved can be reverted.
const revertWindow = 30 * time.Minute

// appliedPatch is what one Apply has done. Only the atomics and caches of its files ever change.
type appliedPatch struct {
	*api.Proposal
	at    time.Time
	files []*appliedFile
	// newDirs are the directories that the patch has made, the deepest first.
	newDirs []fspath.Abs
	// reverted says that it is only remembered for the files that are still to be saved.
	reverted bool
}

// appliedFile is one file of an applied patch.
type appliedFile struct {
	*overlay.File
	// versions holds the edit as it was made, with the user's unsaved work on both sides.
	// If saving has changed the text, as a formatter does, the edit up to that text comes first.
	versions []*overlay.File
	// hadWork says that saving the file would also save work of the user's.
	hadWork bool
	// perm is the mode of a deleted file.
	perm fs.FileMode
	// unreported is the text before our latest edit, until the editor or the disk shows another.
	unreported atomic.Pointer[overlay.Text]

	mu sync.Mutex // guards patched
	// patched caches isIn.
	patched map[*overlay.Text]bool
}

// newAppliedPatch describes an edit that is about to be made.
func newAppliedPatch(plan *editPlan) *appliedPatch {
	a := &appliedPatch{Proposal: plan.proposal.Proposal, at: time.Now()}
	for _, file := range plan.proposal.Files {
		f := &appliedFile{File: file}
		path := a.Root.Join(file.OldPath)
		switch file.Status {
		case overlay.Untouched:
			continue
		case overlay.Deleted:
			f.perm = 0o644
			if info, err := os.Stat(path.OS()); err == nil {
				f.perm = info.Mode().Perm()
			}
		case overlay.Created:
			f.versions = []*overlay.File{file}
		case overlay.Modified, overlay.Renamed:
			before := plan.document(path).text
			f.versions = []*overlay.File{overlay.Rewritten(file.OldPath, file.Path, before, plan.results[file])}
			f.hadWork = !before.Same(plan.stored(path))
		}
		for dir := a.Root.Join(file.Path).Dir(); !osutil.Exists(dir); dir = dir.Dir() {
			a.newDirs = append(a.newDirs, dir)
		}
		a.files = append(a.files, f)
	}
	slices.Sort(a.newDirs)
	slices.Reverse(a.newDirs)
	return a
}

// awaitReports notes the texts that an edit has replaced. The editor may answer before it reports the changes,
// and never reports those of a file that the server is not attached to.
func (a *appliedPatch) awaitReports(plan *editPlan) {
	for file, result := range plan.results {
		before := file.Original
		if file.OldPath != "" {
			before = plan.document(a.Root.Join(file.OldPath)).text
		}
		for _, f := range a.files {
			isSameFile := f.File == file || a.reverted && f.OldPath == file.Path
			if isSameFile && !result.Same(before) {
				f.unreported.Store(before)
			}
		}
	}
}

func (a *appliedPatch) toSave() []fspath.Abs {
	var paths []fspath.Abs
	for _, f := range a.files {
		if f.IsWritten() && !f.hadWork {
			paths = append(paths, a.Root.Join(f.Path))
		}
	}
	return paths
}

// withSavedTexts counts what the editor did on saving as part of the patch, so that a formatter is not in the way of a revert.
func (a *appliedPatch) withSavedTexts(v *view) *appliedPatch {
	next := *a
	next.files = slices.Clone(a.files)
	for i, f := range a.files {
		if !v.client.clientApply || !f.IsWritten() || f.hadWork {
			continue
		}
		edit := f.versions[0]
		saved := v.stored(a.Root.Join(f.Path))
		if saved != nil && !saved.Same(edit.Patched) && !saved.Same(edit.Original) {
			formatted := overlay.Rewritten(f.OldPath, f.Path, edit.Original, saved)
			next.files[i] = &appliedFile{File: f.File, versions: []*overlay.File{formatted, edit}}
		}
	}
	return &next
}

// without returns a text of the file with the patch taken out.
func (f *appliedFile) without(now *overlay.Text) (undone *overlay.Text, err error) {
	if now.Same(f.Original) && !now.Same(f.Patched) {
		return now, nil
	}
	versions := f.versions
	if i := slices.IndexFunc(versions, func(version *overlay.File) bool { return now.Same(version.Patched) }); i >= 0 {
		versions = versions[i:]
	}
	for _, version := range versions {
		if undone, err = version.Undo(now); err == nil {
			break
		}
	}
	return undone, err
}

// isIn reports whether a text of the file has any of the patch's lines, or what the user has made of them.
func (f *appliedFile) isIn(now *overlay.Text) bool {
	if now == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, known := f.patched[now]; !known {
		const texts = 4 // enough for the buffer and the disk to stay
		if f.patched == nil || len(f.patched) >= texts {
			f.patched = map[*overlay.Text]bool{}
		}
		undone, _ := f.without(now)
		f.patched[now] = !now.Same(undone)
	}
	return f.patched[now]
}

// keepApplied remembers a patch, in place of an earlier record of it.
func (s *server) keepApplied(a *appliedPatch) {
	s.change(func(state *state) {
		state.applied = slices.DeleteFunc(slices.Clone(state.applied), func(old *appliedPatch) bool { return old.ID == a.ID })
		state.applied = append(state.applied, a)
	})
}

func (s *server) forgetApplied(matches func(*appliedPatch) bool) {
	s.change(func(state *state) { state.applied = slices.DeleteFunc(slices.Clone(state.applied), matches) })
}

// forgetSettled drops the patches with nothing left to save or to revert.
func (s *server) forgetSettled(v *view) {
	for _, a := range v.applied {
		if v.traceOf(a).isSettled() {
			s.forgetApplied(func(other *appliedPatch) bool { return other == a })
		}
	}
}
