package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/patch"
)

// turn finds the turn that a target means: by default the latest.
func (v *view) turn(t target) (*shownTurn, error) {
	for _, shown := range slices.Backward(v.turns) {
		if t.TurnID == "" || t.TurnID == shown.ID {
			return shown, nil
		}
	}
	if t.TurnID == "" {
		return nil, errors.New("no agent's turn has changed this workspace")
	}
	return nil, errors.New("that turn is no longer shown: it was mended or dismissed")
}

// orTurn has a command go to onTurn if its target names a turn.
func orTurn(onProposal, onTurn commandHandler) commandHandler {
	return func(ctx context.Context, v *view, t target) error {
		if t.TurnID != "" {
			return onTurn(ctx, v, t)
		}
		return onProposal(ctx, v, t)
	}
}

func (s *server) dismissTurn(ctx context.Context, v *view, t target) error {
	shown, err := v.turn(t)
	if err != nil {
		return nil // it has gone already
	}
	defer s.turnsChanged.wake()
	if err := shown.Dismiss(ctx); err != nil {
		return fmt.Errorf("the turn was not dismissed: %w", err)
	}
	s.dismissRunsOf(ctx, v, shown.Shown)
	return nil
}

// selectFiles chooses files as for a proposal, and words the errors for a turn.
func (t *shownTurn) selectFiles(name string) ([]*overlay.File, error) {
	files, err := selectFiles(t.diff, name)
	switch {
	case err == nil:
		return files, nil
	case name == "":
		return nil, errors.New("the turn has no changed file")
	}
	return nil, fmt.Errorf("the turn has no file %q", name)
}

// previewTurn shows files against the turn's start. An editor without our extension gets a unified diff.
func (s *server) previewTurn(ctx context.Context, v *view, t target) error {
	shown, err := v.turn(t)
	if err != nil {
		return err
	}
	files, err := shown.selectFiles(t.Path)
	if err != nil {
		return err
	}
	if v.client.clientPreview {
		s.notify("shadowlens/showPreview", target{TurnID: shown.ID, Path: string(mostRelevantFile(files).Path)})
		return nil
	}
	changes := slices.DeleteFunc(slices.Clone(shown.diff.Changes), func(c patch.Change) bool {
		return files[0].Status != overlay.Untouched && t.Path != "" && c.Path() != files[0].Path
	})
	return s.showText(ctx, v, "diff", "turn-"+shown.ID[:8]+".diff", patch.Diff(changes))
}

func (s *server) showText(ctx context.Context, v *view, what, fileName, content string) error {
	path, err := s.previews.writeText(fileName, content)
	if err != nil {
		return fmt.Errorf("the %s could not be written: %w", what, err)
	}
	return s.showFile(ctx, v, what, path, nil)
}

// turnTexts answers shadowlens/preview for a turn.
func (v *view) turnTexts(t target) (any, error) {
	shown, err := v.turn(t)
	if err != nil {
		return nil, err
	}
	files, err := shown.selectFiles(t.Path)
	if err != nil {
		return nil, invalidParams("%v", err)
	}
	reply := previewReply{TurnID: shown.ID, Title: v.turnTitle(shown)}
	for _, file := range files {
		diagnostics := lists.Map(file.Findings, func(f overlay.Finding) protocol.Diagnostic {
			return shown.diagnostic(f, v.rangeIn(file.Patched, f.Patched))
		})
		reply.Files = append(reply.Files, previewText{
			fileName: v.fileNameOf(shown.diff, file), Original: file.Original.String(), Patched: file.Patched.String(),
			Diagnostics: jsonrpc.LSP(diagnostics),
		})
	}
	return reply, nil
}

type textParams struct {
	Text string `json:"text"`
}

// turnMessage answers shadowlens/turnMessage.
func (s *server) turnMessage(_ context.Context, t target) (any, error) {
	shown, err := s.view().turn(t)
	if err != nil {
		return nil, err
	}
	return textParams{shown.message()}, nil
}

func (s *server) copyTurn(ctx context.Context, v *view, t target) error {
	shown, err := v.turn(t)
	if err != nil {
		return err
	}
	if v.client.clientCopy {
		s.notify("shadowlens/copy", textParams{shown.message()})
		return nil
	}
	return s.showText(ctx, v, "message", "turn-"+shown.ID[:8]+".txt", shown.message())
}
