package report_test

import (
	"strings"
	"testing"

	"shadowlens/internal/report"
)

func TestSuppressionsAreRedactedAndCountedAndFitBesideManyFindings(t *testing.T) {
	o := outcome()
	for line := range 300 {
		o.Effect.Suppressions = append(o.Effect.Suppressions, report.Suppression{File: "a.py", Line: line + 1, Text: "# noqa password=hunter2hunter2"})
	}
	if r := report.Build(o); r.Decision != report.ApplyPatch {
		t.Errorf("suppressions alone gave %s", r.Decision)
	}
	for line := range 300 {
		o.Effect.Introduced = append(o.Effect.Introduced, typeError("b.py", line+1))
	}
	r := report.Build(o)
	if text := string(r.JSON()); len(text) > report.MaxBytes || strings.Contains(text, "hunter2") ||
		len(r.Impact.SuppressionsAdded) == 0 || len(r.Impact.Introduced) == 0 || !strings.Contains(r.Summary.Detail, " of 300 suppressions.") {
		t.Errorf("%d bytes: %s", len(text), text)
	}
}
