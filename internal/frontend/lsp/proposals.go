package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
)

// maxNewFileActions keeps a patch of many new files from flooding the menu of code actions.
const maxNewFileActions = 10

func (s *server) dismiss(ctx context.Context, v *view, t target) error {
	if t.ProposalID == "" {
		p, err := v.proposal(t)
		if err != nil {
			return err
		}
		t.ProposalID = p.ID
	}
	s.lastPreviewed.forget(v, t.ProposalID)
	s.forgetApplied(func(a *appliedPatch) bool { return a.ID == t.ProposalID })
	return s.Service.Dismiss(ctx, t.ProposalID)
}

// proposalDiagnostics shows the proposals' findings on the real files.
func (v *view) proposalDiagnostics(add addDiagnostic) {
	for _, p := range v.proposals {
		for _, file := range p.Files {
			if file.OldPath == "" || len(file.Findings) == 0 {
				continue
			}
			for _, doc := range v.documents(p.Root.Join(file.OldPath)) {
				for _, f := range file.Findings {
					if at, ok := v.findingRange(doc, file, f); ok {
						d := diagnostic(f.Finding, at, proposedSeverity(f.Finding))
						d.RelatedInformation = v.related(p, f.Cause)
						add(doc, d)
					}
				}
			}
		}
	}
}

// proposedSeverity is never an error, since nothing is broken yet.
func proposedSeverity(f finding.Finding) protocol.DiagnosticSeverity {
	if f.Blocks() {
		return protocol.DiagnosticSeverityWarning
	}
	return protocol.DiagnosticSeverityInformation
}

func diagnostic(f finding.Finding, at protocol.Range, severity protocol.DiagnosticSeverity) protocol.Diagnostic {
	d := protocol.Diagnostic{
		Range: at, Severity: severity, Source: protocol.NewOptional(name),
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
	doc := v.document(p.Root.Join(cause.File.OldPath))
	if doc.text == nil {
		return nil
	}
	effect := "changes this"
	switch cause.File.Status {
	case overlay.Deleted:
		effect = "deletes this file"
	case overlay.Renamed:
		effect = "renames this file to " + string(cause.File.Path)
	}
	return []protocol.DiagnosticRelatedInformation{{
		Location: protocol.Location{URI: doc.uri, Range: v.rangeIn(doc.text, cause.File.OverlayOn(doc.text).HunkSpan(cause))},
		Message:  v.client.plainMessage(fmt.Sprintf("The patch by %s %s", v.distinctAuthor(p.Root, p.Author), effect)),
	}}
}

// patchedFileAt returns the file of the proposal that a document is. It is nil unless the patch changes that document.
func patchedFileAt(p *overlay.Proposal, doc document) *overlay.File {
	for _, file := range p.Files {
		if file.OldPath != "" && file.Status != overlay.Untouched && p.Root.Join(file.OldPath) == doc.path {
			return file
		}
	}
	return nil
}

func (v *view) proposalLenses(doc document) []protocol.CodeLens {
	var lenses []protocol.CodeLens
	for _, p := range v.proposals {
		if file := patchedFileAt(p, doc); file != nil {
			line := freeLine(doc, lenses, file.OverlayOn(doc.text).HunkStart(file.FirstHunk()))
			lenses = append(lenses, v.lensesFor(p, file.Path, line)...)
		}
	}
	return lenses
}

// freeLine returns the nearest line that has no lens, or the wanted one if all have.
// An editor draws the lenses of a line in one row, where a second proposal's would run off the edge.
func freeLine(doc document, lenses []protocol.CodeLens, wanted int) int {
	for distance := range len(lenses) + 1 {
		for _, line := range []int{wanted + distance, wanted - distance} {
			isThere := func(l protocol.CodeLens) bool { return int(l.Range.Start.Line) == line }
			if doc.text.HasLine(line) && !slices.ContainsFunc(lenses, isThere) {
				return line
			}
		}
	}
	return wanted
}

// lensesFor returns a proposal's verdict and its commands, above one line.
func (v *view) lensesFor(p *overlay.Proposal, path fspath.Rel, line int) []protocol.CodeLens {
	verdictLens := lensesAt(line, v.label(v.proposalTitle(p)))
	commands := v.proposalCommands(p, path, "", "")
	if _, affected := v.latestRuns(p.ID); affected != nil {
		commands = append(commands, v.runAllCommand(p, "Run all tests")...)
	}
	return append(verdictLens, lensesAt(line, commands...)...)
}

// runAllCommand returns the command for a whole run of a proposal, unless the editor has turned verify off.
func (v *view) runAllCommand(p *overlay.Proposal, title string) []protocol.Command {
	if v.client.noVerify {
		return nil
	}
	return []protocol.Command{v.newCommand(title, commandVerify, target{ProposalID: p.ID, Tests: api.AllTests})}
}

// proposalCommands lists what the user can do with a proposal. Each title is a verb and the suffix, and two add the detail.
func (v *view) proposalCommands(p *overlay.Proposal, path fspath.Rel, suffix, detail string) []protocol.Command {
	t := target{ProposalID: p.ID, Path: string(path)}
	commands := []protocol.Command{
		v.newCommand("Preview"+suffix+detail, commandPreview, t),
		v.newCommand("Apply"+suffix+detail, commandApply, t),
	}
	if !v.client.noVerify {
		commands = append(commands, v.newCommand("Verify"+suffix, commandVerify, t))
	}
	return append(commands, v.newCommand("Dismiss"+suffix, commandDismiss, t))
}

// proposalActions are offered all over the workspace, since a patch may touch no file that exists.
func (v *view) proposalActions(doc document) []protocol.Command {
	var actions []protocol.Command
	for _, p := range v.proposals {
		if file := patchedFileAt(p, doc); file != nil {
			actions = append(actions, v.actionsFor(p, file.Path)...)
		} else if p.Root.Contains(doc.path) {
			actions = append(actions, v.actionsFor(p, "")...)
		}
	}
	return actions
}

// actionsFor returns a proposal's commands, and a preview of each new file other than the one at path.
func (v *view) actionsFor(p *overlay.Proposal, path fspath.Rel) []protocol.Command {
	whose := "the patch " + v.byWhom(p.Root, p.Author)
	actions := v.proposalCommands(p, path, " "+whose, " ("+v.proposalVerdict(p).outcome()+")")
	actions = append(actions, v.runAllCommand(p, "Run all tests on "+whose)...)
	limit := len(actions) + maxNewFileActions
	for _, file := range p.Files {
		if file.Status == overlay.Created && file.Path != path && len(actions) < limit {
			title := fmt.Sprintf("Preview the new file %s of %s", file.Path, whose)
			actions = append(actions, v.newCommand(title, commandPreview, target{ProposalID: p.ID, Path: string(file.Path)}))
		}
	}
	return actions
}

// refitted returns a proposal as it fits the disk now. It asks the service, since a view may lag.
// isVerdictStale says that the editor has not shown a verdict for the files as they are now.
func (s *server) refitted(ctx context.Context, p *overlay.Proposal) (_ *overlay.Proposal, isVerdictStale bool, _ error) {
	switch live, err := s.Service.Proposal(ctx, p.ID); {
	case err != nil:
		return nil, false, err
	case live == nil:
		return nil, false, s.view().whyEnded(p.ID)
	case live.Revision != p.Revision:
		return overlay.New(live, s.Files), true, nil
	default:
		return p, p.Rechecking || live.Rechecking, nil
	}
}

// isProposed reports whether a patch is still proposed just as it was.
func (s *server) isProposed(p *overlay.Proposal) bool {
	live, _, err := s.refitted(s.workCtx, p)
	return err == nil && live == p
}
