package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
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
	file := mostRelevantFile(files)
	s.lastPreviewed.set(p.ID)
	if v.client.clientPreview {
		s.notify("shadowlens/showPreview", target{ProposalID: p.ID, Path: string(file.Path)})
		return nil
	}
	path, err := s.previews.write(p, file)
	if err != nil {
		return fmt.Errorf("the preview could not be written: %w", err)
	}
	s.stateChanged.wake()
	at := file.FirstChange()
	if len(file.Findings) > 0 {
		at = file.Findings[0].Patched.Start
	}
	return s.showFile(ctx, v, "preview", path, new(v.rangeIn(file.Patched, overlay.Span{Start: at, End: at})))
}

// selectFiles returns the file that has this name after the patch or, failing that, before it. An empty name selects all.
func selectFiles(p *overlay.Proposal, name string) ([]*overlay.File, error) {
	path := fspath.Rel(name)
	var byNewName, byOldName []*overlay.File
	for _, file := range p.Files {
		if path == "" || file.Path == path {
			byNewName = append(byNewName, file)
		} else if file.OldPath == path {
			byOldName = append(byOldName, file)
		}
	}
	if len(byNewName) > 0 {
		return byNewName, nil
	}
	if len(byOldName) > 0 {
		return byOldName, nil
	}
	return nil, fmt.Errorf("the proposal has no file %q", path)
}

// mostRelevantFile prefers a written file with findings, and then any file that the patch writes.
func mostRelevantFile(files []*overlay.File) *overlay.File {
	rank := func(f *overlay.File) int {
		switch {
		case !f.IsWritten():
			return 2
		case len(f.Findings) == 0:
			return 1
		}
		return 0
	}
	return slices.MinFunc(files, func(a, b *overlay.File) int { return rank(a) - rank(b) })
}

// patchedDiagnostics places a file's findings and failures in its patched text, where a finding has its own severity.
func (v *view) patchedDiagnostics(p *overlay.Proposal, file *overlay.File) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, f := range file.Findings {
		diagnostics = append(diagnostics, diagnostic(f.Finding, v.rangeIn(file.Patched, f.Patched), ownSeverity(f.Finding)))
	}
	return append(diagnostics, v.previewedFailures(p, file)...)
}

func ownSeverity(f finding.Finding) protocol.DiagnosticSeverity {
	switch f.Severity {
	case finding.Error:
		return protocol.DiagnosticSeverityError
	case finding.Warning:
		return protocol.DiagnosticSeverityWarning
	}
	return protocol.DiagnosticSeverityInformation
}

type previewReply struct {
	ProposalID string        `json:"proposalId,omitempty"`
	TurnID     string        `json:"turnId,omitempty"`
	Title      string        `json:"title"`
	Files      []previewText `json:"files"`
}

type previewText struct {
	fileName
	Original    string `json:"original"`
	Patched     string `json:"patched"`
	Diagnostics any    `json:"diagnostics"`
}

// fileName says which file of a proposal is meant. OldURI is nil for a created one.
type fileName struct {
	Path   fspath.Rel     `json:"path"`
	URI    string         `json:"uri"`
	OldURI *string        `json:"oldUri"`
	Status overlay.Status `json:"status"`
	// OldPath is nil unless the file is renamed.
	OldPath *fspath.Rel `json:"oldPath"`
	Label   string      `json:"label"`
}

func (v *view) fileNameOf(p *overlay.Proposal, file *overlay.File) fileName {
	named := fileName{Path: file.Path, URI: string(v.uriOf(p.Root.Join(file.Path))), Status: file.Status, Label: file.Label}
	if file.Status == overlay.Renamed {
		named.OldPath = &file.OldPath
	}
	if file.OldPath != "" {
		named.OldURI = new(string(v.uriOf(p.Root.Join(file.OldPath))))
	}
	return named
}

// previewTexts answers shadowlens/preview.
func (s *server) previewTexts(_ context.Context, t target) (any, error) {
	v := s.view()
	if t.TurnID != "" {
		return v.turnTexts(t)
	}
	p, err := v.proposal(t)
	if err != nil {
		return nil, err
	}
	files, err := selectFiles(p, t.Path)
	if err != nil {
		return nil, invalidParams("%v", err)
	}
	s.lastPreviewed.set(p.ID)
	reply := previewReply{ProposalID: p.ID, Title: v.proposalTitle(p)}
	for _, file := range files {
		reply.Files = append(reply.Files, previewText{
			v.fileNameOf(p, file), file.Original.String(), file.Patched.String(), jsonrpc.LSP(v.patchedDiagnostics(p, file)),
		})
	}
	return reply, nil
}
