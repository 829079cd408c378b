package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
)

const (
	commandPreview = "shadowlens.preview"
	commandApply   = "shadowlens.apply"
	commandDismiss = "shadowlens.dismiss"

	// maxNewFileActions keeps a patch of many new files from flooding the menu of code actions.
	maxNewFileActions = 10
)

// offer is something that a person can do with a proposal.
type offer struct{ verb, command string }

// offers is in the order of the lenses.
func (v *view) offers() []offer {
	all := []offer{{"Preview", commandPreview}, {"Apply", commandApply}, {"Verify", commandVerify}, {"Dismiss", commandDismiss}}
	return slices.DeleteFunc(all, func(o offer) bool { return o.command == commandVerify && v.client.noVerify })
}

// proposalSource shows proposals on the real files.
type proposalSource struct{}

func (proposalSource) commands(s *server) map[string]commandHandler {
	return map[string]commandHandler{commandApply: s.apply, commandDismiss: s.dismiss}
}

func (s *server) dismiss(ctx context.Context, v *view, t target) error {
	if t.ProposalID == "" {
		p, err := v.proposal(t)
		if err != nil {
			return err
		}
		t.ProposalID = p.ID
	}
	s.inMind.release(v, t.ProposalID)
	return s.Service.Dismiss(ctx, t.ProposalID)
}

func (proposalSource) diagnose(v *view, add func(document, protocol.Diagnostic)) {
	for _, p := range v.proposals {
		for _, file := range p.Files {
			if file.RealPath == "" || len(file.Findings) == 0 {
				continue
			}
			for _, doc := range v.documents(string(p.Root), file.RealPath) {
				for _, f := range file.Findings {
					if place, ok := v.mark(doc, file, f); ok {
						d := diagnostic(f.Finding, place, protocol.DiagnosticSeverityWarning)
						d.RelatedInformation = v.related(p, f.Cause)
						add(doc, d)
					}
				}
			}
		}
	}
}

// mark says where in a real file a finding shows, if anywhere.
func (v *view) mark(doc document, file *overlay.File, f overlay.Finding) (protocol.Range, bool) {
	if doc.text == nil {
		return protocol.Range{}, false
	}
	span, ok := file.On(doc.text).Mark(f)
	return v.rangeIn(doc.text, span), ok
}

func diagnostic(f finding.Finding, place protocol.Range, severity protocol.DiagnosticSeverity) protocol.Diagnostic {
	d := protocol.Diagnostic{
		Range: place, Severity: severity, Source: protocol.NewOptional(name),
		Message: protocol.String("Proposed patch: " + redact.Printable(f.Message)),
	}
	if f.Code != "" {
		d.Code = protocol.String(redact.Printable(f.Code))
	}
	return d
}

func (v *view) related(p *overlay.Proposal, cause overlay.Hunk) []protocol.DiagnosticRelatedInformation {
	if !v.client.relatedInformation || cause.File == nil {
		return nil
	}
	doc := v.document(string(p.Root), cause.File.RealPath)
	if doc.text == nil {
		return nil
	}
	deed := "changes this"
	switch cause.File.Status {
	case overlay.Deleted:
		deed = "deletes this file"
	case overlay.Renamed:
		deed = "renames this file to " + cause.File.Path
	}
	return []protocol.DiagnosticRelatedInformation{{
		Location: protocol.Location{URI: doc.uri, Range: v.rangeIn(doc.text, cause.File.On(doc.text).Hunk(cause))},
		Message:  v.client.plainMessage(fmt.Sprintf("The patch by %s %s", authorName(p.Author), deed)),
	}}
}

// fileAt returns the file of the proposal that a document is, or nil.
func fileAt(p *overlay.Proposal, doc document) *overlay.File {
	for _, file := range p.Files {
		if file.RealPath != "" && filepath.Join(string(p.Root), file.RealPath) == doc.path {
			return file
		}
	}
	return nil
}

func (proposalSource) lensKey(v *view) string { return strconv.Itoa(v.revision) }

func (proposalSource) lenses(v *view, doc document) []protocol.CodeLens {
	var lenses []protocol.CodeLens
	for _, p := range v.proposals {
		if file := fileAt(p, doc); file != nil && file.Status != overlay.Untouched {
			lenses = append(lenses, v.proposalLenses(p, file.Path, file.On(doc.text).Above(file.FirstHunk()).Line)...)
		}
	}
	return lenses
}

func (v *view) proposalLenses(p *overlay.Proposal, path string, line int) []protocol.CodeLens {
	start := protocol.Position{Line: uint32(line)}
	place := protocol.Range{Start: start, End: start}
	lenses := []protocol.CodeLens{{Range: place, Command: protocol.Command{Title: v.client.plainLabel(verdict(p) + v.runPhrase(p.ID))}}}
	for _, o := range v.offers() {
		lenses = append(lenses, protocol.CodeLens{Range: place, Command: v.newCommand(o.verb, o.command, target{ProposalID: p.ID, Path: path})})
	}
	return lenses
}

// actions are offered all over the workspace, since a patch may touch no file that exists.
func (proposalSource) actions(v *view, doc document) []protocol.Command {
	var actions []protocol.Command
	for _, p := range v.proposals {
		if fspath.Abs(p.Root).Contains(fspath.Abs(doc.path)) {
			path := ""
			if file := fileAt(p, doc); file != nil && file.Status != overlay.Untouched {
				path = file.Path
			}
			actions = append(actions, v.proposalActions(p, path)...)
		}
	}
	return actions
}

func (v *view) proposalActions(p *overlay.Proposal, path string) []protocol.Command {
	var actions []protocol.Command
	whose := "the patch by " + authorName(p.Author)
	for _, o := range v.offers() {
		title := o.verb + " " + whose
		if o.command == commandPreview || o.command == commandApply {
			title += " (" + findingsPhrase(p) + ")"
		}
		actions = append(actions, v.newCommand(title, o.command, target{ProposalID: p.ID, Path: path}))
	}
	for _, file := range p.Files {
		if file.Status == overlay.Created && file.Path != path && len(actions) < len(v.offers())+maxNewFileActions {
			actions = append(actions, v.newCommand("Preview the new file "+file.Path+" of "+whose, commandPreview, target{ProposalID: p.ID, Path: file.Path}))
		}
	}
	return actions
}
