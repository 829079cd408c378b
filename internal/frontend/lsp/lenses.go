package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
)

func (s *server) codeLens(_ context.Context, params documentParams) (any, error) {
	v := s.view()
	doc, err := v.requested(params)
	lenses := []protocol.CodeLens{}
	if doc.text != nil {
		for _, lensesIn := range []func(document) []protocol.CodeLens{
			v.proposalLenses, v.previewLenses, v.runLenses, v.appliedLenses, v.turnLenses,
		} {
			lenses = append(lenses, lensesIn(doc)...)
		}
	}
	return jsonrpc.LSP(lenses), err
}

// lensesAt puts a lens for each command above a line.
func lensesAt(line int, commands ...protocol.Command) []protocol.CodeLens {
	start := protocol.Position{Line: uint32(line)}
	var lenses []protocol.CodeLens
	for _, command := range commands {
		lenses = append(lenses, protocol.CodeLens{Range: protocol.Range{Start: start, End: start}, Command: command})
	}
	return lenses
}

// label is a command that only shows its title.
func (v *view) label(title string) protocol.Command {
	return protocol.Command{Title: v.client.plainLabel(title)}
}

// lensKey changes whenever the editor should ask for lenses again. After an edit the editor does so by itself.
func (v *view) lensKey() string {
	key := fmt.Sprintln(v.revision)
	for _, p := range v.proposals {
		key += fmt.Sprintln(v.proposalTitle(p))
	}
	for _, r := range v.runs {
		key += fmt.Sprintln(r.ID, v.lensTitle(r, r.Profiles))
	}
	for _, a := range v.appliedSummaries() {
		key += fmt.Sprintln(a.ID, a.Title)
	}
	for _, t := range v.turns {
		key += fmt.Sprintln(t.ID, t.digest, v.turnTitle(t))
	}
	return key
}

// refreshLenses has a goroutine of its own, so that an editor that is slow to answer delays no diagnostics.
func (s *server) refreshLenses(ctx context.Context) {
	for s.view().client.lensRefresh && s.lensesChanged.wait(ctx) {
		s.tryCall(ctx, "workspace/codeLens/refresh", nil)
	}
}
