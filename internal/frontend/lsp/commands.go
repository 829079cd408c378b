package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/frontend/lsp/overlay"
)

const (
	commandPreview   = "shadowlens.preview"
	commandApply     = "shadowlens.apply"
	commandRevert    = "shadowlens.revert"
	commandDismiss   = "shadowlens.dismiss"
	commandVerify    = "shadowlens.verify"
	commandCopyTurn  = "shadowlens.copyTurn"
	commandShowLog   = "shadowlens.showLog"
	commandTrySample = "shadowlens.trySample"
)

// commandHandler runs a command. Its error is shown to the user as the reason why nothing happened.
type commandHandler func(context.Context, *view, target) error

// target is the argument of a command. Without a ProposalID it means the latest proposal.
type target struct {
	ProposalID string `json:"proposalId,omitempty"`
	// TurnID names a turn in place of a proposal.
	TurnID string `json:"turnId,omitempty"`
	// Implied says that the editor filled in ProposalID, and the user did not choose it.
	Implied bool `json:"implied,omitempty"`
	// Path is relative to the proposal's root. It is plain text, because it comes from the editor unchecked.
	Path string `json:"path,omitempty"`
	// Root names a real tree to verify or to make a sample from, by a path or a file URI.
	Root string `json:"root,omitempty"`
	// Tests says which tests to run: by default the affected ones of a proposal, and all of a real tree.
	Tests string `json:"tests,omitempty"`
	// RunID and Log name a command's output.
	RunID string `json:"runId,omitempty"`
	Log   string `json:"log,omitempty"`
}

type commandResult struct {
	OK     bool   `json:"ok"`
	Reason string `json:"reason,omitempty"`
}

func (v *view) newCommand(title, command string, argument target) protocol.Command {
	encoded, _ := json.Marshal(argument) // strings always encode
	return protocol.Command{Title: v.client.plainLabel(title), Command: command, Arguments: []protocol.LSPAny{encoded}}
}

func (s *server) commands() map[string]commandHandler {
	return map[string]commandHandler{
		commandPreview:   orTurn(s.preview, s.previewTurn),
		commandApply:     s.apply,
		commandRevert:    s.revert,
		commandDismiss:   orTurn(s.dismiss, s.dismissTurn),
		commandCopyTurn:  s.copyTurn,
		commandVerify:    s.verify,
		commandShowLog:   s.showLog,
		commandTrySample: s.trySample,
	}
}

func (s *server) commandNames(editor client) []string {
	commands := s.commands()
	if editor.noVerify {
		delete(commands, commandVerify)
	}
	return slices.Sorted(maps.Keys(commands))
}

type executeCommandParams struct {
	Command   string
	Arguments []target
}

// executeCommand shows a refusal as a message, since several editors only log a command's error.
func (s *server) executeCommand(ctx context.Context, params executeCommandParams) (any, error) {
	handler, known := s.commands()[params.Command]
	switch {
	case !known:
		return nil, invalidParams("unknown command %q", params.Command)
	case len(params.Arguments) > 1:
		return nil, invalidParams("%s takes at most one argument, an object", params.Command)
	}
	err := handler(ctx, s.view(), append(params.Arguments, target{})[0])
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		s.showMessage(protocol.MessageTypeWarning, err.Error())
		return commandResult{Reason: s.view().client.plainMessage(err.Error())}, nil
	}
	return commandResult{OK: true}, nil
}

var errEnded = errors.New("that proposal has ended: it was applied, replaced or dismissed, or it no longer fits")

// proposal finds the proposal that a target means.
func (v *view) proposal(t target) (*overlay.Proposal, error) {
	for _, p := range slices.Backward(v.proposals) {
		if t.ProposalID == "" || t.ProposalID == p.ID {
			return p, nil
		}
	}
	if t.ProposalID == "" {
		return nil, errors.New("no patch is proposed for this workspace")
	}
	return nil, v.whyEnded(t.ProposalID)
}
