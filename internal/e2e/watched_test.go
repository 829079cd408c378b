package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

const serverVariable = "SHADOWLENS_PYRIGHT_LANGSERVER"

// wrapper runs the real language server, notes its group, and leaves a second process in that group which ignores
// SIGTERM, as the server does. That process copies a FIFO into the server's output.
const wrapper = `#!/bin/sh
trap '' TERM
if [ "$1" = --stdio ]; then
	echo $$ >>"$0.groups"
	{ cat "$0.noise"; : >"$0.sent"; } &
fi
'%s' "$@"
`

// newWatchedFixture is a fixture that also fails the test if a goroutine or a language server's process outlives the engine.
func newWatchedFixture(t *testing.T) *fixture {
	t.Helper()
	testenv.NeedsTools(t, "pyright-langserver")
	script := testenv.TempDir(t) + "/pyright-langserver"
	pprof.SetGoroutineLabels(pprof.WithLabels(t.Context(), pprof.Labels("fixture", script))) // goroutines inherit it
	t.Cleanup(func() {
		pprof.SetGoroutineLabels(context.Background())
		awaitNone(t, "goroutines", func() []string { return goroutinesOf(t, script) })
		groups, _ := os.ReadFile(script + ".groups") // absent if no server started
		awaitNone(t, "processes", func() []string { return membersOf(t, strings.Fields(string(groups))) })
	})
	server, err := exec.LookPath("pyright-langserver")
	testenv.Must(t, err)
	testenv.Must(t, syscall.Mkfifo(script+".noise", 0o600))
	s := newFixture(t)
	s.write(t, script, fmt.Sprintf(wrapper, server))
	s.environ = append(s.environ, serverVariable+"="+script)
	return s
}

// babble returns once the text is in the output of the fixture's language server.
func (s *fixture) babble(t *testing.T, text string) {
	t.Helper()
	script := config.Lookup(s.environ, serverVariable)
	if err := os.WriteFile(script+".noise", []byte(text), 0o600); err != nil {
		t.Error(err)
	}
	awaitNone(t, "unsent words", func() []string {
		if os.Remove(script+".sent") != nil {
			return []string{text}
		}
		return nil
	})
}

func awaitNone(t *testing.T, what string, list func() []string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		left := list()
		if len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Errorf("%s are left:\n%s", what, strings.Join(left, "\n"))
			return
		}
	}
}

func goroutinesOf(t *testing.T, label string) []string {
	t.Helper()
	var profile strings.Builder
	testenv.Must(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	return slices.DeleteFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool { return !strings.Contains(stack, label) })
}

// membersOf leaves out processes that only wait to be reaped.
func membersOf(t *testing.T, groups []string) []string {
	t.Helper()
	table, err := exec.Command("ps", "-A", "-o", "pgid=", "-o", "stat=", "-o", "args=").Output()
	testenv.Must(t, err)
	return slices.DeleteFunc(strings.Split(string(table), "\n"), func(line string) bool {
		fields := strings.Fields(line)
		return len(fields) < 2 || !slices.Contains(groups, fields[0]) || strings.HasPrefix(fields[1], "Z")
	})
}
