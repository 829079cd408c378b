package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shadowlens/internal/validate"
)

// callers is the number of files that import lib.py. Each has one call that is sound and one that is not.
const callers = 3

func newFaultSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	s.write(t, "lib.py", "def f(x: int): ...\n")
	for i := range callers {
		s.write(t, fmt.Sprintf("use%d.py", i), "from lib import f\n\nf(1)\nf('')\n")
	}
	return s
}

func (s *site) retype(annotation string) validate.Request {
	return s.request("--- a/lib.py\n+++ b/lib.py\n@@ -1 +1 @@\n-def f(x: int): ...\n+def f(x: " + annotation + "): ...\n")
}

// expectExact validates a patch that swaps the sound and the unsound calls.
func (s *site) expectExact(t *testing.T, fallback bool, progress func(validate.Progress)) {
	t.Helper()
	reply := s.validate(t, s.retype("str"), progress).Report
	answer := render(reply)
	if reply.Impact == nil || reply.Impact.IntroducedCount != callers || reply.Impact.FixedCount != callers ||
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

// pyrightPID returns the id of the site's own language server, or 0.
func (s *site) pyrightPID() int {
	s.manager.pool.mu.Lock()
	defer s.manager.pool.mu.Unlock()
	pid, _ := s.manager.pool.slots[s.root].workspace.Process()
	return pid
}

// killPyright kills the whole process group, since the server may run under a launcher.
func (s *site) killPyright(t *testing.T) {
	t.Helper()
	if pid := s.pyrightPID(); pid <= 0 {
		t.Error("no pyright is running")
	} else if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
		t.Error(err)
	}
}

func TestAValidationCancelledAtAnyStepLeavesTheNextOneExact(t *testing.T) {
	t.Parallel()
	s := newFaultSite(t)
	var servers []int
	for last := 1; ; last++ {
		// A change on the disk leaves the baseline work to do, so that it is interrupted too.
		s.write(t, "use0.py", fmt.Sprintf("from lib import f\n\nf(1)\nf('')\nx = %d\n", last))
		ctx, cancel := context.WithCancel(t.Context())
		steps := 0
		_, err := s.manager.Validate(ctx, s.retype("bytes"), func(validate.Progress) {
			if steps++; steps == last {
				cancel()
			}
		})
		cancel()
		if steps < last {
			must(t, err)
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
	s := newFaultSite(t)
	s.validate(t, s.retype("bytes"), nil)
	s.killPyright(t)
	s.expectExact(t, false, nil)
}

func TestPyrightKilledInARequestIsReplacedAndThenGivesWayToTheCommandLine(t *testing.T) {
	t.Parallel()
	for deaths, fallback := range map[int]bool{1: false, 2: true} {
		t.Run(fmt.Sprint(deaths, " deaths"), func(t *testing.T) {
			s, killed := newFaultSite(t), 0
			s.expectExact(t, fallback, func(p validate.Progress) {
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
