package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/summary"
)

// progressBar is the progress that the editor shows for one check. Its token is "" if the editor refused one.
type progressBar struct {
	token string
	shown api.Check
}

// reportProgress shows each check of the board as work-done progress.
func (s *server) reportProgress(ctx context.Context) {
	editor := s.view().client
	bars := map[string]progressBar{}
	created := 0
	for editor.progress && s.checksChanged.wait(ctx) {
		checks := s.view().checks
		for id, bar := range bars {
			if !slices.ContainsFunc(checks, func(c api.Check) bool { return c.ID == id }) {
				s.sendProgress(bar.token, &protocol.WorkDoneProgressEnd{Kind: "end"})
				delete(bars, id)
			}
		}
		for _, check := range checks {
			bar, begun := bars[check.ID]
			// The steps count different things, so a percentage would run backwards.
			step := summary.Step(api.Progress{Message: editor.plainLabel(check.Message), Done: check.Done, Total: check.Total})
			if !begun {
				created++
				bar.token = s.createProgress(ctx, fmt.Sprintf("%s/%d", name, created))
				title := editor.plainLabel("Checking a patch " + s.view().byWhom(check.Root, check.Author))
				s.sendProgress(bar.token, &protocol.WorkDoneProgressBegin{Kind: "begin", Title: title, Message: &step})
			} else if bar.shown != check {
				s.sendProgress(bar.token, &protocol.WorkDoneProgressReport{Kind: "report", Message: &step})
			}
			bars[check.ID] = progressBar{bar.token, check}
		}
	}
}

// createProgress asks the editor for a progress bar. It returns the token, or "" if the editor will show none.
func (s *server) createProgress(ctx context.Context, token string) string {
	params := jsonrpc.LSP(&protocol.WorkDoneProgressCreateParams{Token: protocol.String(token)})
	if s.view().client.progress && s.tryCall(ctx, "window/workDoneProgress/create", params) {
		return token
	}
	return ""
}

// sendProgress does nothing for an empty token.
func (s *server) sendProgress(token string, value any) {
	if token != "" {
		s.notify("$/progress", struct {
			Token string `json:"token"`
			Value any    `json:"value"`
		}{token, jsonrpc.LSP(value)})
	}
}
