package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/lsp/overlay"
)

// commandHandler runs a command. Its error is shown to the person as the reason why nothing happened.
type commandHandler func(context.Context, *view, target) error

// target is the argument of a command. Without a ProposalID it means the latest proposal.
type target struct {
	ProposalID string `json:"proposalId,omitempty"`
	// Implied says that the editor filled in ProposalID, and the person did not choose it.
	Implied bool `json:"implied,omitempty"`
	// Path is relative to the proposal's root.
	Path string `json:"path,omitempty"`
	// Root names a real tree to verify.
	Root string `json:"root,omitempty"`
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
	all := map[string]commandHandler{}
	for _, source := range s.sources {
		maps.Copy(all, source.commands(s))
	}
	return all
}

func (s *server) commandNames(editor client) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.commands())), func(command string) bool { return command == commandVerify && editor.noVerify })
}

// executeCommand shows a refusal as a message, since several editors only log a command's error.
func (s *server) executeCommand(ctx context.Context, params struct {
	Command   string
	Arguments []target
},
) (any, error) {
	run, known := s.commands()[params.Command]
	switch {
	case !known:
		return nil, invalidParams("unknown command %q", params.Command)
	case len(params.Arguments) > 1:
		return nil, invalidParams("%s takes at most one argument, an object", params.Command)
	}
	err := run(ctx, s.view(), append(params.Arguments, target{})[0])
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		s.say(protocol.MessageTypeWarning, err.Error())
		return commandResult{Reason: s.view().client.plainMessage(err.Error())}, nil
	}
	return commandResult{OK: true}, nil
}

var errEnded = errors.New("that proposal has ended: it was applied, replaced or dismissed, or its files changed")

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
	return nil, errEnded
}

// call sends the editor a request of the protocol package's types. An error of the editor's does not become ours.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	if err := s.conn.Call(ctx, method, jsonrpc.LSP(params), result); err != nil {
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
			return errors.New(refusal.Message)
		}
		return err
	}
	return nil
}
