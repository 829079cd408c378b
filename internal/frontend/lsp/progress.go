package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
)

// bar is the progress that the editor shows for one check. Its token is "" if the editor refused one.
type bar struct {
	token string
	shown api.Check
}

// reportProgress shows each check of the board as work-done progress.
func (s *server) reportProgress(ctx context.Context) {
	bars, made := map[string]bar{}, 0
	for s.view().client.progress && s.recheck.wait(ctx) {
		checks := s.view().board.Checks
		for id, b := range bars {
			if !slices.ContainsFunc(checks, func(c api.Check) bool { return c.ID == id }) {
				s.sendProgress(b.token, &protocol.WorkDoneProgressEnd{Kind: "end"})
				delete(bars, id)
			}
		}
		for _, check := range checks {
			b, begun := bars[check.ID]
			// The steps count different things, so a percentage would run backwards.
			step := s.view().client.plainLabel(check.Message)
			if check.Total > 0 {
				step += fmt.Sprintf(" (%d/%d)", check.Done, check.Total)
			}
			if !begun {
				made++
				token := fmt.Sprintf("%s/%d", name, made)
				if s.ask(ctx, "window/workDoneProgress/create", jsonrpc.LSP(&protocol.WorkDoneProgressCreateParams{Token: protocol.String(token)})) {
					b.token = token
				}
				title := s.view().client.plainLabel("Checking a patch by " + authorName(check.Author))
				s.sendProgress(b.token, &protocol.WorkDoneProgressBegin{Kind: "begin", Title: title, Message: &step})
			} else if b.shown != check {
				s.sendProgress(b.token, &protocol.WorkDoneProgressReport{Kind: "report", Message: &step})
			}
			bars[check.ID] = bar{b.token, check}
		}
	}
}

func (s *server) sendProgress(token string, value any) {
	if token != "" {
		s.notify("$/progress", struct {
			Token string `json:"token"`
			Value any    `json:"value"`
		}{token, jsonrpc.LSP(value)})
	}
}
