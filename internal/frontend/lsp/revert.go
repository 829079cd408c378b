package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/lsp/overlay"
)

// revert takes back what is left of an applied patch, and keeps the user's own work.
func (s *server) revert(ctx context.Context, v *view, t target) error {
	if !s.applying.CompareAndSwap(false, true) {
		return errBusy
	}
	defer s.applying.Store(false)

	a, err := v.revertible(t)
	if err != nil {
		return err
	}
	isModified, err := s.modifiedBuffers(ctx)
	if err != nil {
		return fmt.Errorf("the patch was not reverted: %w", err)
	}
	plan, err := s.view().planRevert(a, isModified)
	if err != nil {
		return fmt.Errorf("the patch was not reverted: %w", err)
	}
	if err := s.sendEdit(ctx, plan.edit, "Revert the patch by "+authorName(a.Author)); err != nil {
		return fmt.Errorf("the revert did not finish, and can be tried again: %w", err)
	}
	err = plan.restoreFiles()
	s.save(ctx, plan.toSave)
	if err != nil {
		return fmt.Errorf("the revert did not finish, and can be tried again: %w", err)
	}
	for _, dir := range a.newDirs {
		_ = os.Remove(dir.OS()) // it stays unless it is empty
	}
	reverted := *a
	reverted.reverted = true
	reverted.awaitReports(plan.edit)
	s.keepApplied(&reverted)
	s.announce(&reverted, nil)
	return nil
}

// revertible finds the applied patch that a target means. Without an id that is the latest.
func (v *view) revertible(t target) (*appliedPatch, error) {
	for _, open := range slices.Backward(v.openTraces()) {
		if !open.reverted && (t.ProposalID == "" || t.ProposalID == open.ID) {
			return open.appliedPatch, nil
		}
	}
	if t.ProposalID == "" {
		return nil, errors.New("no applied patch is left to revert")
	}
	return nil, fmt.Errorf("that patch cannot be reverted: it is undone already, was dismissed, or was applied over %.0f minutes ago",
		revertWindow.Minutes())
}

// revertPlan is the way back from an applied patch.
type revertPlan struct {
	root fspath.Abs
	// back holds the changes that the editor is to make, and edit is their plan.
	back []*overlay.File
	edit *editPlan
	// deleted are the files to bring back.
	deleted []*appliedFile
	// toSave are the files that hold no unsaved work of the user's.
	toSave []fspath.Abs
}

func (v *view) planRevert(a *appliedPatch, isModified func(*buffer) bool) (*revertPlan, error) {
	plan := &revertPlan{root: a.Root}
	for _, f := range v.traceOf(a).traces {
		if err := plan.add(f); err != nil {
			return nil, err
		}
	}
	var err error
	if plan.edit, err = v.planEdit(&overlay.Proposal{Proposal: a.Proposal, Files: plan.back}, isModified); err != nil {
		return nil, err
	}
	for _, f := range plan.deleted {
		if err := plan.edit.requireFreeName(f.Path, f.Original); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (plan *revertPlan) add(f fileTrace) error {
	switch {
	case f.isUnreported:
		return fmt.Errorf("the editor has not reported its text of %s; save that file first", f.name)
	case f.Status == overlay.Created:
		return plan.remove(f)
	case f.Status != overlay.Deleted:
		return plan.undo(f)
	case !f.isRestored():
		plan.deleted = append(plan.deleted, f.appliedFile)
	}
	return nil
}

// remove deletes a created file, unless the editor or the disk has more in it than the patch put there.
func (plan *revertPlan) remove(f fileTrace) error {
	if f.now == nil {
		return nil
	}
	for _, content := range []*overlay.Text{f.now, f.stored} {
		isOurs := slices.ContainsFunc(f.versions, func(version *overlay.File) bool { return content.Same(version.Patched) })
		if !isOurs && !content.IsBlank() {
			return fmt.Errorf("%s has been edited since the patch created it; undo that edit, or move or delete the file", f.Path)
		}
	}
	plan.back = append(plan.back, &overlay.File{Status: overlay.Deleted, OldPath: f.Path, Path: f.Path, Original: f.now})
	return nil
}

// undo takes the patch's lines out of a file, and gives it its old name.
func (plan *revertPlan) undo(f fileTrace) error {
	if f.now == nil {
		return fmt.Errorf("%s is gone or unreadable", f.name)
	}
	undone, err := f.without(f.now)
	if err != nil {
		return err
	}
	plan.back = append(plan.back, overlay.Rewritten(f.name, f.OldPath, f.now, undone))
	if stored, _ := f.without(f.stored); undone.Same(stored) {
		plan.toSave = append(plan.toSave, plan.root.Join(f.OldPath))
	}
	return nil
}

// restoreFiles writes the deleted files itself, since an edit cannot carry a mode, an encoding or binary content.
// It never replaces a file.
func (plan *revertPlan) restoreFiles() error {
	for _, f := range plan.deleted {
		path := plan.root.Join(f.Path)
		err := os.MkdirAll(path.Dir().OS(), 0o755)
		if err == nil {
			err = osutil.CreateAtomic(path, f.OldContent(), f.perm)
		}
		if err != nil {
			return fmt.Errorf("restoring %s: %w", f.Path, err)
		}
	}
	return nil
}
