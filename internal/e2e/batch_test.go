package e2e

import (
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
)

// newTyFixture returns a trusted fault fixture that configures ty.
func newTyFixture(t *testing.T) *fixture {
	t.Helper()
	s := newFaultFixture(t)
	testenv.MakeVenv(t, s.path(".venv"), "ty")
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	s.write(t, "ty.toml", "")
	return s
}

func TestAWarmCheckRunsTyOnlyOnThePatchedSide(t *testing.T) {
	t.Parallel()
	s := newTyFixture(t)
	expectRuns := func(annotation string, want int) {
		t.Helper()
		if got := strings.Count(string(s.validate(t, s.retype(annotation), nil).JSON()), `"gitlab"`); got != want {
			t.Errorf("for %s, ty ran %d times, want %d", annotation, got, want)
		}
	}
	expectRuns("str", 2)
	expectRuns("bytes", 1)
	expectRuns("str", 0)
	s.write(t, "other.py", "")
	expectRuns("str", 2)
}

func TestATyThatFailsNeverPassesAPatch(t *testing.T) {
	t.Parallel()
	s := newTyFixture(t)
	testenv.Must(t, s.change(t, "remove .venv/bin/ty"))
	for _, c := range []struct{ script, want string }{
		{"echo broken >&2; exit 1", ".venv/bin/ty does not start (broken)"},
		{"[ $1 = check ] && echo panicked >&2 && exit 101; echo ty 0.0.1", "it fails on the project as it is: panicked"},
		{"grep -q 'str' lib.py && echo panicked >&2 && exit 101; exec " + testenv.Checker(t, "ty") + ` "$@"`, "ty did not finish: panicked"},
	} {
		s.write(t, ".venv/bin/ty", "#!/bin/sh\n"+c.script+"\n")
		report := s.validate(t, s.retype("str"), nil)
		if got := string(report.JSON()); !strings.Contains(got, c.want) || strings.HasPrefix(render(report), "apply_patch") {
			t.Errorf("want %q and no pass, got %s", c.want, got)
		}
	}
}
