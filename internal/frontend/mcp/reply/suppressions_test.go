package reply_test

import (
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/mcp/reply"
)

func TestSuppressionsAreRedactedAndCountedAndFitBesideManyFindings(t *testing.T) {
	o := outcome()
	for line := range 300 {
		o.Effect.Suppressions = append(o.Effect.Suppressions, api.Suppression{File: "a.py", Line: line + 1, Text: "# noqa password=hunter2hunter2"})
	}
	if r := build(o); r.Decision != api.ApplyPatch {
		t.Errorf("suppressions alone gave %s", r.Decision)
	}
	for line := range 300 {
		o.Effect.Introduced = append(o.Effect.Introduced, typeError("b.py", line+1))
	}
	r := build(o)
	if text := string(r.JSON()); len(text) > reply.MaxBytes || strings.Contains(text, "hunter2") ||
		len(r.Impact.SuppressionsAdded) == 0 || len(r.Impact.Introduced) == 0 || !strings.Contains(r.Summary.Detail, " of 300 suppressions.") {
		t.Errorf("%d bytes: %s", len(text), text)
	}
}
