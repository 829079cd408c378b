package lsp

import (
	"strings"
	"testing"

	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
)

func TestAPassWithSuppressionsGetsAWarningSign(t *testing.T) {
	got := verdict(&overlay.Proposal{Proposal: &proposal.Proposal{
		Decision: report.ApplyPatch, FilesChecked: 1, Suppressions: []report.Suppression{{File: "a.py", Line: 1, Text: "# noqa"}},
	}})
	if !strings.HasPrefix(got, "⚠ ") || !strings.HasSuffix(got, "no new problems, 1 suppression added") {
		t.Errorf("verdict %q", got)
	}
}
