package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
)

type codeActionParams struct {
	documentParams
	Context struct{ Only []protocol.CodeActionKind }
}

func (s *server) codeAction(_ context.Context, params codeActionParams) (any, error) {
	v := s.view()
	doc, err := v.requested(params.documentParams)
	commands := []protocol.Command{}
	// Kinds form a tree, whose root is the empty one.
	only := params.Context.Only
	wanted := len(only) == 0 || slices.Contains(only, "") || slices.Contains(only, protocol.CodeActionKindQuickFix)
	if doc.text != nil && wanted {
		for _, actionsIn := range []func(document) []protocol.Command{
			v.proposalActions, v.previewActions, v.runActions, v.appliedActions, v.turnActions,
		} {
			commands = append(commands, actionsIn(doc)...)
		}
	}
	if !v.client.actionLiterals {
		return jsonrpc.LSP(commands), err
	}
	actions := []protocol.CodeAction{}
	for _, command := range commands {
		actions = append(actions, protocol.CodeAction{Title: command.Title, Kind: new(protocol.CodeActionKindQuickFix), Command: command})
	}
	return jsonrpc.LSP(actions), err
}
