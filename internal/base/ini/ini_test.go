package ini

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseReadsSectionsAndContinuedValues(t *testing.T) {
	t.Parallel()
	got := Parse("stray = 1\n[mypy]\r\nFiles = a,\n  # why\n  b\nstrict: true\nnonsense\n\n[mypy-a.*]\n  x = [1]\n  y =\n")
	want := []Section{
		{Name: "mypy", Line: 2, Settings: []Setting{{"files", "a,\nb", 3}, {"strict", "true", 6}}},
		{Name: "mypy-a.*", Line: 9, Settings: []Setting{{"x", "[1]", 10}, {"y", "", 11}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
