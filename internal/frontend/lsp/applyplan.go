package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
)

// editPlan gathers the steps of a workspace edit by kind. They run in the order of the fields, so text
// is edited under the name and version that the editor knows, and each new name is free when it is taken.
type editPlan struct {
	*view
	proposal *overlay.Proposal
	// isModified says whether a buffer has changes that were never saved.
	isModified func(*buffer) bool

	edits, deletions, renames, creations []protocol.DocumentChange
	// plain holds the edits again, for an editor that takes no documentChanges.
	plain map[uri.URI][]protocol.TextEdit
	// results holds the text that the edit leaves in each file that it writes.
	results map[*overlay.File]*overlay.Text
}

func (v *view) planEdit(p *overlay.Proposal, isModified func(*buffer) bool) (*editPlan, error) {
	if !v.client.applyEdit {
		return nil, errors.New("this editor does not take edits from a language server")
	}
	plan := &editPlan{
		view: v, proposal: p, isModified: isModified,
		plain: map[uri.URI][]protocol.TextEdit{}, results: map[*overlay.File]*overlay.Text{},
	}
	for _, file := range p.Files {
		if err := plan.add(file); err != nil {
			return nil, err
		}
	}
	for _, move := range p.Moves() {
		plan.rename(p.Root.Join(move.From), p.Root.Join(move.To))
	}
	return plan, nil
}

func (plan *editPlan) workspaceEdit() protocol.WorkspaceEdit {
	if !plan.client.documentChanges {
		return protocol.WorkspaceEdit{Changes: plan.plain}
	}
	return protocol.WorkspaceEdit{DocumentChanges: slices.Concat(plan.edits, plan.deletions, plan.renames, plan.creations)}
}

func (plan *editPlan) add(file *overlay.File) error {
	switch file.Status {
	case overlay.Created:
		return cmp.Or(plan.requireOperation("create", file.Path), plan.create(file), plan.requireFreeName(file.Path, file.Patched))
	case overlay.Renamed:
		if err := cmp.Or(plan.requireOperation("rename", file.OldPath), plan.requireFreshBuffer(file.OldPath), plan.edit(file)); err != nil {
			return err
		}
		return plan.requireFreeName(file.Path, plan.results[file])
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
	return fmt.Errorf("this editor does not let a language server %s files, and %s needs that; leave it to the agent",
		operation, path)
}

// requireFreeName checks that a new name holds nothing that would be lost when it gets this content.
func (plan *editPlan) requireFreeName(name fspath.Rel, content *overlay.Text) error {
	if slices.ContainsFunc(plan.proposal.Files, func(f *overlay.File) bool { return f.OldPath == name }) {
		return nil
	}
	path := plan.proposal.Root.Join(name)
	if plan.stored(path) != nil {
		return fmt.Errorf("%s exists already, and would be overwritten", name)
	}
	for _, doc := range plan.documents(path) {
		isUnsaved := doc.buffer != nil && plan.isModified(doc.buffer)
		if isUnsaved && strings.TrimSpace(doc.text.String()) != "" && !doc.text.Same(content) {
			return fmt.Errorf("%s has unsaved text in the editor, and would be overwritten; close it or save it under another name", name)
		}
	}
	return nil
}

// requireFreshBuffer keeps a rename from writing a buffer over what another program has since put in the file.
func (plan *editPlan) requireFreshBuffer(name fspath.Rel) error {
	path := plan.proposal.Root.Join(name)
	open := plan.document(path).buffer
	stored := plan.stored(path)
	if !plan.client.savesOnRename || open == nil || stored.Same(open.text()) || stored.Same(overlay.FromBuffer(open.saved)) {
		return nil
	}
	return fmt.Errorf("%s has changed on disk since the editor read it, and a rename would overwrite that; reload or save it", name)
}

// leftover returns the buffer of a file that is gone, or nil. Editors keep one after an undo, and when another program removes the file.
func (plan *editPlan) leftover(path fspath.Abs) *buffer {
	if plan.stored(path) != nil {
		return nil
	}
	return plan.document(path).buffer
}

func (plan *editPlan) rename(from, to fspath.Abs) {
	change := &protocol.RenameFile{Kind: "rename", OldURI: plan.uriOf(from), NewURI: plan.uriOf(to)}
	// Neovim would pass over the rename, and still answer that the edit was applied.
	if plan.leftover(to) != nil && !plan.client.clientApply {
		change.Options = &protocol.RenameFileOptions{Overwrite: new(true)}
	}
	plan.renames = append(plan.renames, change)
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
	plan.results[file] = doc.text.With(hunks)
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
	path := plan.proposal.Root.Join(file.Path)
	plan.results[file] = file.Patched
	plan.creations = append(plan.creations, &protocol.CreateFile{Kind: "create", URI: plan.uriOf(path)})
	fill := protocol.TextEdit{Range: plan.emptyFileRange(), NewText: content}
	old := plan.leftover(path)
	hasOldText := old != nil && old.content != ""
	if hasOldText {
		fill.Range = plan.rangeIn(old.text(), old.text().Whole())
	}
	if content != "" || hasOldText {
		plan.creations = append(plan.creations, documentEdit(plan.uriOf(path), nil, fill))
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
	change.TextDocument.URI = address
	change.TextDocument.Version = version
	for _, edit := range edits {
		change.Edits = append(change.Edits, &edit)
	}
	return change
}
