package lsp

import (
	"context"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
)

// answerTimeout bounds the wait for an answer that the editor gives without asking the person.
const answerTimeout = 5 * time.Second

func (s *server) codeLens(_ context.Context, params documentParams) (any, error) {
	v, doc, err := s.subject(params)
	lenses := []protocol.CodeLens{}
	if doc.text != nil {
		for _, source := range s.sources {
			lenses = append(lenses, source.lenses(v, doc)...)
		}
	}
	return jsonrpc.LSP(lenses), err
}

func (s *server) codeAction(_ context.Context, params struct {
	documentParams
	Context struct{ Only []protocol.CodeActionKind }
},
) (any, error) {
	v, doc, err := s.subject(params.documentParams)
	commands := []protocol.Command{}
	// Kinds form a tree, whose root is the empty one.
	coversOurs := func(kind protocol.CodeActionKind) bool { return kind == "" || kind == protocol.CodeActionKindQuickFix }
	if only := params.Context.Only; doc.text != nil && (len(only) == 0 || slices.ContainsFunc(only, coversOurs)) {
		for _, source := range s.sources {
			commands = append(commands, source.actions(v, doc)...)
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

func (s *server) subject(params documentParams) (*view, document, error) {
	v := s.view()
	if params.uri() == "" {
		return v, document{}, invalidParams("textDocument.uri is missing")
	}
	return v, v.named(params.uri()), nil
}

// refreshLenses has a goroutine of its own, so that an editor that is slow to answer delays no diagnostics.
func (s *server) refreshLenses(ctx context.Context) {
	for s.view().client.lensRefresh && s.refresh.wait(ctx) {
		s.ask(ctx, "workspace/codeLens/refresh", nil)
	}
}

// ask sends a request that has no result, and says whether the editor agreed.
func (s *server) ask(ctx context.Context, method string, params any) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err := s.conn.Call(ctx, method, params, nil)
	if err != nil {
		s.Log.Debug().Err(err).Str("method", method).Msg("the editor did not agree")
	}
	return err == nil
}
