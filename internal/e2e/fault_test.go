package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// callers is the number of files that import lib.py. Each has one call that is sound and one that is not.
const callers = 3

func newFaultFixture(t *testing.T) *fixture {
	t.Helper()
	s := newWatchedFixture(t)
	s.write(t, "lib.py", "def f(x: int): ...\n")
	for i := range callers {
		s.write(t, fmt.Sprintf("use%d.py", i), "from lib import f\n\nf(1)\nf('')\n")
	}
	return s
}

func (s *fixture) retype(annotation string) api.Request {
	return s.request("--- a/lib.py\n+++ b/lib.py\n@@ -1 +1 @@\n-def f(x: int): ...\n+def f(x: " + annotation + "): ...\n")
}

// expectExact validates a patch that swaps the sound and the unsound calls.
func (s *fixture) expectExact(t *testing.T, fallback bool, progress func(api.Progress)) {
	t.Helper()
	report := s.validate(t, s.retype("str"), progress)
	answer := render(report)
	if report.Impact == nil || report.Impact.IntroducedCount != callers || report.Impact.FixedCount != callers ||
		strings.Contains(answer, "lsp_fallback") != fallback {
		t.Fatalf("want %d introduced and fixed, and fallback=%t; got:\n%s", callers, fallback, answer)
	}
	for i := range callers {
		for _, want := range []string{"+ use%d.py:3:3 pyright error reportArgumentType", "- use%d.py:4:3 pyright error reportArgumentType"} {
			if want = fmt.Sprintf(want, i); !strings.Contains(answer, want) {
				t.Errorf("%q is missing from:\n%s", want, answer)
			}
		}
	}
}

// pyrightPID returns the id of the fixture's own language server, or 0.
func (s *fixture) pyrightPID() int {
	for _, backend := range s.engine.Backends() {
		if backend.Workspace.OS() == s.root {
			return backend.PID
		}
	}
	return 0
}

// killPyright kills the whole process group, since the server may run under a launcher.
func (s *fixture) killPyright(t *testing.T) {
	t.Helper()
	if pid := s.pyrightPID(); pid <= 0 {
		t.Error("no pyright is running")
	} else if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
		t.Error(err)
	}
}

func TestAValidationCancelledAtAnyStepLeavesTheNextOneExact(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	var servers []int
	for last := 1; ; last++ {
		// A change on the disk leaves the baseline work to do, so that it is interrupted too.
		s.write(t, "use0.py", fmt.Sprintf("from lib import f\n\nf(1)\nf('')\nx = %d\n", last))
		ctx, cancel := context.WithCancel(t.Context())
		steps := 0
		_, err := s.engine.Validate(ctx, s.retype("bytes"), func(api.Progress) {
			if steps++; steps == last {
				cancel()
			}
		})
		cancel()
		if steps < last {
			testenv.Must(t, err)
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at step %d: got %v", last, err)
		}
		s.expectExact(t, false, nil)
		servers = append(servers, s.pyrightPID())
	}
	if len(servers) <= callers || len(slices.Compact(slices.Clone(servers))) != 1 {
		t.Errorf("want one pyright to outlast a cancellation at each file, got %v", servers)
	}
}

func TestPyrightKilledBetweenRequestsIsReplaced(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.validate(t, s.retype("bytes"), nil)
	s.killPyright(t)
	s.expectExact(t, false, nil)
}

func TestPyrightKilledInARequestIsReplacedAndThenGivesWayToTheCommandLine(t *testing.T) {
	t.Parallel()
	for deaths, fallback := range map[int]bool{1: false, 2: true} {
		t.Run(fmt.Sprint(deaths, " deaths"), func(t *testing.T) {
			s, killed := newFaultFixture(t), 0
			s.expectExact(t, fallback, func(p api.Progress) {
				if 0 < p.Done && p.Done < p.Total && killed < deaths {
					killed++
					s.killPyright(t)
				}
			})
			if killed != deaths {
				t.Errorf("pyright was killed %d times", killed)
			}
			s.expectExact(t, false, nil)
		})
	}
}

// expectUnchecked insists on an answer that is no pass and names the cause.
func expectUnchecked(t *testing.T, report *reply.Report, cause string) {
	t.Helper()
	if answer := render(report); finished(report) || report.Decision == api.ApplyPatch || !strings.Contains(answer, cause) {
		t.Errorf("want no result because of %q, got:\n%s", cause, answer)
	}
}

// midway returns a progress function that acts once, when pyright has checked some of the files.
func midway(t *testing.T, act func()) func(api.Progress) {
	t.Helper()
	acted := false
	t.Cleanup(func() {
		if !acted {
			t.Error("the check never came to its middle")
		}
	})
	return func(p api.Progress) {
		if !acted && 0 < p.Done && p.Done < p.Total {
			acted = true
			act()
		}
	}
}

func TestAHungPyrightThatIgnoresSIGTERMCostsOneRequest(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.validate(t, s.retype("bytes"), nil)
	// The second patch is more than a pipe holds, so that it is the writing which hangs.
	for _, annotation := range []string{"float", "float" + strings.Repeat(" ", 100_000)} {
		hung := s.pyrightPID()
		if hung <= 0 {
			t.Fatal("no pyright is running")
		}
		testenv.Must(t, syscall.Kill(-hung, syscall.SIGSTOP))
		req := s.retype(annotation)
		req.Caller.Environ = append(req.Caller.Environ, "SHADOWLENS_REQUEST_TIMEOUT_SECONDS=1")
		for s.pyrightPID() == hung && !t.Failed() { // on a busy machine, time may run out before pyright is asked
			expectUnchecked(t, s.validate(t, req, nil), "ran out of time")
		}
		s.write(t, "use0.py", fmt.Sprintf("from lib import f\n\nf(1)\nf('')\nx = %d\n", len(annotation)))
		s.expectExact(t, false, nil)
	}
}

func TestPyrightPrintingGarbageInARequestIsReplaced(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	for i, garbage := range []string{"Segmentation fault\n\x00\xff\r\n\r\n", "Content-Length: 5\r\n\r\n{oops"} {
		s.write(t, "use0.py", fmt.Sprintf("from lib import f\n\nf(1)\nf('')\nx = %d\n", i))
		babbler := 0
		s.expectExact(t, false, midway(t, func() {
			babbler = s.pyrightPID()
			s.babble(t, garbage)
		}))
		if s.pyrightPID() == babbler {
			t.Errorf("pyright is still trusted after %q", garbage)
		}
	}
}

func TestFilesThatChangeDuringACheckCountFromTheNextOne(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.write(t, "use2.py", "from lib import f\n\nf(1)\nf('')\ndef g():\n    return 1\n") // it will be found empty, as in the middle of a save
	result, err := s.engine.Validate(t.Context(), s.retype("str"), midway(t, func() {
		if err := errors.Join(s.change(t, "remove use1.py"), os.Truncate(s.path("use2.py"), 0)); err != nil {
			t.Error(err)
		}
	}))
	testenv.Must(t, err)
	for want, report := range map[int]*reply.Report{callers: reply.Build(result, nil), 1: s.validate(t, s.retype("str"), nil)} {
		if report.Impact == nil || report.Impact.IntroducedCount != want || report.Impact.FixedCount != want {
			t.Errorf("want %d introduced and fixed, got:\n%s", want, render(report))
		}
	}
}

func TestAMirrorDeletedDuringACheckIsNotTrusted(t *testing.T) {
	t.Parallel()
	for name, pattern := range map[string]string{"the runtime directory": "", "one file": "/scratch/*/fs$ROOT/use2.py"} {
		t.Run(name, func(t *testing.T) {
			s := newFaultFixture(t)
			result := s.validate(t, s.retype("str"), midway(t, func() {
				paths, _ := filepath.Glob(s.runtimeDir + s.expand(pattern))
				for _, path := range paths {
					_ = os.RemoveAll(path) // ruff's mirror may be written meanwhile
				}
			}))
			// Ruff may lose its second mirror to the same deletion.
			if impact := result.Impact; !finished(result) {
				expectUnchecked(t, result, s.runtimeDir)
			} else if impact.IntroducedCount != callers || impact.FixedCount != callers {
				t.Errorf("got:\n%s", render(result))
			}
			s.expectExact(t, false, nil)
		})
	}
}
