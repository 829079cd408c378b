package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
)

func TestAProjectsOldRuffLintsFixesAndFormats(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t)
	programs := strings.Fields(os.Getenv("OLD_RUFF_PATHS"))
	if len(programs) == 0 {
		t.Fatal("OLD_RUFF_PATHS names no program; `make test` installs the old releases and sets it")
	}
	s := newFixture(t)
	testenv.MakeVenv(t, s.path(".venv"))
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	s.write(t, "pyproject.toml", "[tool.ruff.format]\n")
	s.write(t, "a.py", "X = 1\n")
	s.write(t, "other.py", "import re\n")
	request := s.request("--- a/a.py\n+++ b/a.py\n@@ -1 +1,3 @@\n-X = 1\n+import os\n+\n+X=1\n--- /dev/null\n+++ b/b.py\n@@ -0,0 +1 @@\n+1 +\n")
	request.SafetyMode = string(config.PreviewSafeFixes)

	for _, program := range programs {
		testenv.Must(t, os.RemoveAll(s.path(".venv/bin/ruff")), os.Symlink(program, s.path(".venv/bin/ruff")))
		report := s.validate(t, request, nil)
		var got []string
		for _, f := range report.Impact.Introduced {
			if f.Source != pyrightSource {
				got = append(got, string(f.File)+" "+strings.Replace(f.Code, "E999", "invalid-syntax", 1))
			}
		}
		for _, checker := range report.Impact.Checkers {
			if strings.Contains(program, "/ruff-"+checker.Version+"/") {
				got = append(got, "version of "+string(checker.Name))
			}
		}
		got = slices.Concat(got, lists.Map(report.FixPlan.SafeFixPreviews, func(p reply.Preview) string { return "fix by " + string(p.Tool) }))
		want := []string{
			"a.py F401", "b.py invalid-syntax", "a.py unformatted", "version of ruff", "version of ruff-format", "fix by ruff", "fix by ruff-format",
		}
		if diff := cmp.Diff(want, got); diff != "" || report.Impact.NotCheckedCount > 0 {
			t.Errorf("%s (-want +got):\n%s\nnot checked: %+v", program, diff, report.Impact.NotChecked)
		}
	}
}
