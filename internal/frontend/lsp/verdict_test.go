package lsp

import (
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/lsp/overlay"
)

func TestAPassWithSuppressionsGetsAWarningSign(t *testing.T) {
	got := verdict(&overlay.Proposal{Proposal: &api.Proposal{
		Decision: api.ApplyPatch, FilesChecked: 1, Suppressions: []api.Suppression{{File: "a.py", Line: 1, Text: "# noqa"}},
	}})
	if !strings.HasPrefix(got, "⚠ ") || !strings.HasSuffix(got, "no new problems, 1 suppression added") {
		t.Errorf("verdict %q", got)
	}
}
