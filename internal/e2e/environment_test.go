package e2e

import (
	"os"
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

func TestAnEnvironmentThatIsAwayDuringACheckGivesNoPassThenOrLater(t *testing.T) {
	t.Parallel()
	for name, returns := range map[string]bool{"back in time": true, "back too late": false} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			s.write(t, ".venv/lib/python3.12/site-packages/vendor.py", "def f(x: int): ...\n")
			s.write(t, "app.py", "import vendor\n\nvendor.f(1)\n")
			breaking := s.request("--- a/app.py\n+++ b/app.py\n@@ -3 +3 @@\n-vendor.f(1)\n+vendor.f('')\n")
			here, away := s.path(".venv"), s.top+"/away"

			// It leaves before pyright starts, and returns at the earliest when the patch has been checked once.
			left := false
			result, err := s.engine.Validate(t.Context(), breaking, func(p api.Progress) {
				switch {
				case !left && strings.HasPrefix(p.Message, "Finding what"):
					left = os.Rename(here, away) == nil
				case returns && p.Message == "Checking the patch" && p.Done == p.Total:
					_ = os.Rename(away, here) // the second try finds it back already
				}
			})
			testenv.Must(t, err)
			if !left {
				t.Fatal("the environment never left")
			}
			reports := []*reply.Report{reply.Build(result, nil)}
			if !returns {
				expectUnchecked(t, reports[0], "changed during the check")
				testenv.Must(t, os.Rename(away, here))
				reports = nil
			}
			for _, report := range append(reports, s.validate(t, breaking, nil)) {
				if answer := render(report); !strings.Contains(answer, "+ app.py:3:10 pyright error reportArgumentType") {
					t.Errorf("the breakage is missing from:\n%s", answer)
				}
			}
		})
	}
}
