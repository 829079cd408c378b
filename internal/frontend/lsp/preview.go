package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
)

// preview shows one file of a proposal as it would be.
func (s *server) preview(ctx context.Context, v *view, t target) error {
	p, err := v.proposal(t)
	if err != nil {
		return err
	}
	files, err := selectFiles(p, t.Path)
	if err != nil {
		return err
	}
	file := mostTelling(files)
	s.inMind.turnTo(p.ID)
	if v.client.clientPreview {
		s.notify("shadowlens/showPreview", target{ProposalID: p.ID, Path: file.Path})
		return nil
	}
	path, err := s.previews.write(p, file)
	if err != nil {
		return fmt.Errorf("the preview could not be written: %w", err)
	}
	s.repaint.wake()
	var answer struct{ Success bool }
	if v.client.showDocument {
		at := file.FirstChange()
		if len(file.Findings) > 0 {
			at = file.Findings[0].Patched.Start
		}
		selection := v.rangeIn(file.Patched, overlay.Span{Start: at, End: at})
		params := &protocol.ShowDocumentParams{URI: v.address(path, ""), TakeFocus: new(true), Selection: &selection}
		if err := s.call(ctx, "window/showDocument", params, &answer); err != nil {
			return fmt.Errorf("the editor did not open the preview %s: %w", path, err)
		}
	}
	if !answer.Success {
		s.say(protocol.MessageTypeInfo, "the preview is in "+path)
	}
	return nil
}

// selectFiles returns the files of the proposal that have a name after the patch or, failing that, before it. "" means all.
func selectFiles(p *overlay.Proposal, path string) ([]*overlay.File, error) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f *overlay.File) bool { return path != "" && f.Path != path })
	if len(files) == 0 {
		files = slices.DeleteFunc(slices.Clone(p.Files), func(f *overlay.File) bool { return f.RealPath != path })
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the proposal has no file %q", path)
	}
	return files, nil
}

// mostTelling prefers a patched file with findings, then any that the patch writes.
func mostTelling(files []*overlay.File) *overlay.File {
	rank := func(f *overlay.File) int {
		switch {
		case f.Status == overlay.Untouched || f.Status == overlay.Deleted:
			return 2
		case len(f.Findings) == 0:
			return 1
		}
		return 0
	}
	return slices.MinFunc(files, func(a, b *overlay.File) int { return rank(a) - rank(b) })
}

// patchedDiagnostics places a file's findings in its patched text, where they have their own severity.
func (v *view) patchedDiagnostics(file *overlay.File) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, f := range file.Findings {
		severity := protocol.DiagnosticSeverityInformation
		switch f.Severity {
		case finding.Error:
			severity = protocol.DiagnosticSeverityError
		case finding.Warning:
			severity = protocol.DiagnosticSeverityWarning
		}
		diagnostics = append(diagnostics, diagnostic(f.Finding, v.rangeIn(file.Patched, f.Patched), severity))
	}
	return diagnostics
}

type previewReply struct {
	ProposalID string        `json:"proposalId"`
	Title      string        `json:"title"`
	Files      []previewFile `json:"files"`
}

type previewFile struct {
	fileName
	Original    string `json:"original"`
	Patched     string `json:"patched"`
	Diagnostics any    `json:"diagnostics"`
}

// fileName says which file of a proposal is meant. OldURI is nil for a created one.
type fileName struct {
	Path   string         `json:"path"`
	URI    string         `json:"uri"`
	OldURI *string        `json:"oldUri"`
	Status overlay.Status `json:"status"`
}

func (v *view) nameOf(p *overlay.Proposal, file *overlay.File) fileName {
	named := fileName{Path: file.Path, URI: string(v.address(string(p.Root), file.Path)), Status: file.Status}
	if file.RealPath != "" {
		named.OldURI = new(string(v.address(string(p.Root), file.RealPath)))
	}
	return named
}

// previewFiles answers shadowlens/preview.
func (s *server) previewFiles(_ context.Context, t target) (any, error) {
	v := s.view()
	p, err := v.proposal(t)
	if err != nil {
		return nil, err
	}
	files, err := selectFiles(p, t.Path)
	if err != nil {
		return nil, invalidParams("%v", err)
	}
	s.inMind.turnTo(p.ID)
	reply := previewReply{ProposalID: p.ID, Title: verdict(p)}
	for _, file := range files {
		reply.Files = append(reply.Files, previewFile{v.nameOf(p, file), file.Original.String(), file.Patched.String(), jsonrpc.LSP(v.patchedDiagnostics(file))})
	}
	return reply, nil
}
