package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
)

var errPartlyApplied = errors.New("the patch may be applied in part, so look over its files")

// apply has the editor make the whole patch as one edit.
func (s *server) apply(ctx context.Context, v *view, t target) error {
	if !s.applying.CompareAndSwap(false, true) {
		return errors.New("a patch is being applied already")
	}
	defer s.applying.Store(false)

	p, err := v.proposal(t)
	if err == nil && (t.ProposalID == "" || t.Implied) {
		err = s.lastPreviewed.confirm(p.ID)
	}
	if err == nil {
		err = s.sendEdit(ctx, p)
	}
	if errors.Is(err, errPartlyApplied) {
		return err
	} else if err != nil {
		return fmt.Errorf("the patch was not applied: %w", err)
	}
	s.lastPreviewed.forget(v, p.ID)
	return s.finishApplying(p)
}

func (s *server) sendEdit(ctx context.Context, p *overlay.Proposal) error {
	// The view may be out of date: after a double click, the first click has applied the patch already.
	if live, err := s.Service.Proposal(ctx, p.ID); err != nil {
		return err
	} else if live == nil {
		return errEnded
	}
	edit, err := s.view().workspaceEdit(p)
	if err != nil || len(edit.Changes)+len(edit.DocumentChanges) == 0 {
		return err
	}
	var answer struct {
		Applied       bool
		FailureReason string
		FailedChange  int
	}
	label := s.view().client.plainMessage("Patch by " + authorName(p.Author))
	if err := s.call(ctx, "workspace/applyEdit", &protocol.ApplyWorkspaceEditParams{Label: &label, Edit: edit}, &answer); err != nil {
		return fmt.Errorf("the editor failed: %w", err)
	}
	reason := cmp.Or(answer.FailureReason, "it gave no reason")
	switch {
	case answer.Applied:
		return nil
	case answer.FailedChange > 0 && !s.view().client.atomicEdits:
		return fmt.Errorf("%w: the editor stopped at step %d: %s", errPartlyApplied, answer.FailedChange+1, reason)
	}
	return fmt.Errorf("the editor declined: %s", reason)
}

func (s *server) finishApplying(p *overlay.Proposal) error {
	var steps []string
	for _, file := range p.Files {
		steps = append(steps, file.ManualSteps()...)
	}
	if len(steps) > 0 {
		message := "an editor cannot do all of this patch. It is left to you to " + strings.Join(steps, "; ")
		s.showMessage(protocol.MessageTypeWarning, message)
	}
	if err := s.Service.Dismiss(s.connCtx, p.ID); err != nil {
		return fmt.Errorf("the patch was applied, but its proposal could not be dismissed: %w", err)
	}
	return nil
}

// editPlan gathers the steps of a workspace edit by kind. They run in the order of the fields, so text
// is edited under the name and version that the editor knows, and each new name is free when it is taken.
type editPlan struct {
	*view
	proposal *overlay.Proposal

	edits, deletions, renames, creations []protocol.DocumentChange
	// plain holds the edits again, for an editor that takes no documentChanges.
	plain map[uri.URI][]protocol.TextEdit
}

func (v *view) workspaceEdit(p *overlay.Proposal) (protocol.WorkspaceEdit, error) {
	if !v.client.applyEdit {
		return protocol.WorkspaceEdit{}, errors.New("this editor does not take edits from a language server")
	}
	plan := &editPlan{view: v, proposal: p, plain: map[uri.URI][]protocol.TextEdit{}}
	for _, file := range p.Files {
		if err := plan.add(file); err != nil {
			return protocol.WorkspaceEdit{}, err
		}
	}
	if !v.client.documentChanges {
		return protocol.WorkspaceEdit{Changes: plan.plain}, nil
	}
	for _, move := range p.Moves() {
		from, to := v.uriOf(p.Root.Join(move.From)), v.uriOf(p.Root.Join(move.To))
		plan.renames = append(plan.renames, &protocol.RenameFile{Kind: "rename", OldURI: from, NewURI: to})
	}
	return protocol.WorkspaceEdit{DocumentChanges: slices.Concat(plan.edits, plan.deletions, plan.renames, plan.creations)}, nil
}

func (plan *editPlan) add(file *overlay.File) error {
	switch file.Status {
	case overlay.Created:
		return cmp.Or(plan.requireOperation("create", file.Path), plan.requireFreeName(file.Path), plan.create(file))
	case overlay.Renamed:
		return cmp.Or(plan.requireOperation("rename", file.OldPath), plan.requireFreeName(file.Path), plan.edit(file))
	case overlay.Deleted:
		return cmp.Or(plan.requireOperation("delete", file.OldPath), plan.delete(file))
	case overlay.Modified:
		return plan.edit(file)
	}
	return nil
}

func (plan *editPlan) requireOperation(operation string, path fspath.Rel) error {
	if slices.Contains(plan.client.resourceOperations, operation) {
		return nil
	}
	return fmt.Errorf("this editor does not let a language server %s files, and the patch would %[1]s %s; let the agent apply it",
		operation, path)
}

// requireFreeName checks that a new name holds nothing that would be lost.
func (plan *editPlan) requireFreeName(path fspath.Rel) error {
	vacated := slices.ContainsFunc(plan.proposal.Files, func(f *overlay.File) bool { return f.OldPath == path })
	doc := plan.document(plan.proposal.Root.Join(path))
	if vacated || doc.text == nil || doc.buffer != nil && strings.TrimSpace(doc.text.String()) == "" {
		return nil
	}
	return fmt.Errorf("%s exists already, on disk or in the editor, and the patch would overwrite it", path)
}

// currentDocument returns a file that the patch starts from, as the user has it now.
func (plan *editPlan) currentDocument(file *overlay.File) (document, error) {
	doc := plan.document(plan.proposal.Root.Join(file.OldPath))
	switch {
	case doc.text == nil:
		return doc, fmt.Errorf("%s is gone or unreadable", file.OldPath)
	case doc.buffer != nil && doc.buffer.outOfSync:
		return doc, fmt.Errorf("the editor sent a change of %s that could not be read; close and reopen the file", file.OldPath)
	}
	return doc, nil
}

func (plan *editPlan) edit(file *overlay.File) error {
	doc, err := plan.currentDocument(file)
	if err != nil {
		return err
	}
	hunks, err := file.Edits(doc.text)
	if err != nil || len(hunks) == 0 {
		return err
	}
	var edits []protocol.TextEdit
	for _, hunk := range hunks {
		edits = append(edits, protocol.TextEdit{Range: plan.rangeIn(doc.text, hunk.Span), NewText: hunk.Text})
	}
	if doc.text.String() == "" {
		edits[0].Range = plan.emptyFileRange()
	}
	var version *int32
	if doc.buffer != nil {
		version = &doc.buffer.version
	}
	plan.edits = append(plan.edits, documentEdit(doc.uri, version, edits...))
	plan.plain[doc.uri] = edits
	return nil
}

func (plan *editPlan) delete(file *overlay.File) error {
	doc, err := plan.currentDocument(file)
	if err != nil {
		return err
	}
	if !file.Unchanged(doc.text) {
		return fmt.Errorf("%s has been edited, and the patch would delete it; undo that edit or ask for a new patch", file.OldPath)
	}
	plan.deletions = append(plan.deletions, &protocol.DeleteFile{Kind: "delete", URI: doc.uri})
	return nil
}

func (plan *editPlan) create(file *overlay.File) error {
	content, err := file.NewText()
	address := plan.uriOf(plan.proposal.Root.Join(file.Path))
	plan.creations = append(plan.creations, &protocol.CreateFile{Kind: "create", URI: address})
	if content != "" {
		fill := protocol.TextEdit{Range: plan.emptyFileRange(), NewText: content}
		plan.creations = append(plan.creations, documentEdit(address, nil, fill))
	}
	return err
}

// emptyFileRange is the range that the first text of an empty file replaces.
func (plan *editPlan) emptyFileRange() protocol.Range {
	if plan.client.emptyHasLine {
		return protocol.Range{End: protocol.Position{Line: 1}}
	}
	return protocol.Range{}
}

func documentEdit(address uri.URI, version *int32, edits ...protocol.TextEdit) *protocol.TextDocumentEdit {
	change := &protocol.TextDocumentEdit{}
	change.TextDocument.URI, change.TextDocument.Version = address, version
	for _, edit := range edits {
		change.Edits = append(change.Edits, &edit)
	}
	return change
}
