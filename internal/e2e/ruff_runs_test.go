package e2e

import (
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/testenv"
)

func TestRuffLintsACleanOriginalAgainOnlyToJudgeAFinding(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	for _, step := range []struct {
		disk, added      string
		runs, introduced int
	}{
		{"X = 1\n", "Y = 1", 2, 0},
		{"X = 1\n", "Y = 2", 1, 0},
		{"X = 1\n", "import os", 2, 1},
		{"Y = 2\nX = 1\n", "Z = 3", 1, 0},
		{"import re\nX = 1\n", "Z = 3", 2, 0},
	} {
		s.write(t, "a.py", step.disk)
		first, _, _ := strings.Cut(step.disk, "\n")
		patch := "--- a/a.py\n+++ b/a.py\n@@ -1 +1,2 @@\n+" + step.added + "\n " + first + "\n"
		result, err := s.engine.Validate(t.Context(), s.request(patch), nil)
		testenv.Must(t, err)
		runs := slices.DeleteFunc(result.Commands, func(c proc.Record) bool { return c.Command != "ruff" })
		if len(runs) != step.runs || len(result.Effect.Introduced) != step.introduced {
			t.Errorf("%+v: got %d runs and %+v", step, len(runs), result.Effect.Introduced)
		}
	}
}
