package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
)

// fileList is the result of shadowlens/modified, and the params of shadowlens/save.
type fileList struct {
	URIs []string `json:"uris"`
}

// modifiedBuffers returns a test for buffers with unsaved changes. LSP does not tell them, so an editor with our extension is asked.
func (s *server) modifiedBuffers(ctx context.Context) (func(*buffer) bool, error) {
	if !s.view().client.clientApply {
		return func(b *buffer) bool { return b.content != b.saved }, nil
	}
	var modified fileList
	if err := s.call(ctx, "shadowlens/modified", struct{}{}, &modified); err != nil {
		return nil, fmt.Errorf("the editor did not list its unsaved files: %w", err)
	}
	paths := lists.Map(modified.URIs, func(address string) fspath.Abs { return pathOf(uri.URI(address)) })
	return func(b *buffer) bool { return slices.Contains(paths, b.path) }, nil
}

// save has an editor with our extension save files. A failure is only logged, since announce names what the disk still lacks.
func (s *server) save(ctx context.Context, paths []fspath.Abs) {
	v := s.view()
	if !v.client.clientApply || len(paths) == 0 {
		return
	}
	files := fileList{lists.Map(paths, func(path fspath.Abs) string { return string(v.uriOf(path)) })}
	if err := s.conn.Call(ctx, "shadowlens/save", files, nil); err != nil {
		s.Log.Warn().Err(err).Msg("the editor did not save the patch's files")
	}
}

// appliedNotice is the params of shadowlens/showApplied.
type appliedNotice struct {
	ProposalID string `json:"proposalId"`
	Message    string `json:"message"`
	// Warning says that something is left to the user.
	Warning   bool `json:"warning"`
	CanRevert bool `json:"canRevert"`
}

// announce tells the user that a patch was applied or reverted, and what is left to do. Each warning is a sentence.
func (s *server) announce(a *appliedPatch, warnings []string) {
	v := s.view()
	t := v.traceOf(a)
	if unsaved := t.behindOnDisk(); len(unsaved) > 0 {
		warnings = slices.Insert(warnings, 0, fmt.Sprintf("Still to be saved, since agents read the disk: %s.", listFiles(unsaved)))
	}
	message := fmt.Sprintf("%s the patch %s.", a.verb(), v.byWhom(a.Root, a.Author))
	for _, warning := range warnings {
		message += " " + warning
	}
	canRevert := !a.reverted && t.isPresent()
	if v.client.clientApply {
		s.notify("shadowlens/showApplied", appliedNotice{ProposalID: a.ID, Message: message, Warning: len(warnings) > 0, CanRevert: canRevert})
		return
	}
	if canRevert {
		message += " A code action reverts it."
	}
	kind := protocol.MessageTypeInfo
	if len(warnings) > 0 {
		kind = protocol.MessageTypeWarning
	}
	s.showMessage(kind, message)
}

func listFiles(paths []fspath.Rel) string {
	return text.Listed(fspath.Strings(paths), summary.MaxNamed)
}
