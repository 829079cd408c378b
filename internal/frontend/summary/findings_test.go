package summary

import (
	"slices"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
)

func TestAShortListShowsEachCheckerThatBlocks(t *testing.T) {
	findings := []finding.Finding{
		{Source: "pyright", Severity: finding.Info, Code: "a", File: "a.py"},
		{Source: "mypy", Severity: finding.Error, Code: "b", File: "a.py"},
		{Source: "mypy", Severity: finding.Error, Code: "c", File: "b.py"},
		{Source: "ty", Severity: finding.Warning, Code: "d", File: "b.py"},
		{Source: "ruff", Severity: finding.Error, Code: "e", File: "b.py"},
	}
	got := lists.Map(Ranked(&api.Result{}, findings), func(f finding.Finding) string { return f.Code })
	if want := []string{"b", "e", "d", "c", "a"}; !slices.Equal(got, want) {
		t.Errorf("the order is %q, want %q", got, want)
	}
}
