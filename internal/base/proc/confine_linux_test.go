package proc

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
)

func TestAConfinedChildCannotLeaveItsGroup(t *testing.T) {
	expectRefusal(t, "new session", "", func() {})
}

func TestAConfinedChildCannotSetAFilesAttributes(t *testing.T) {
	expectOutcome(t, attempt(t, "set attributes", fileOutside(t)), "refused")
}

// The C library keeps semaphores in /dev/shm, among the memory that the person's other programs share.
func TestAConfinedChildGetsNoNamedSemaphore(t *testing.T) {
	expectRefusal(t, "semaphore", "", func() {})
}

func TestARelaxedChildsSocketsAreTiedToLoopback(t *testing.T) {
	expectOutcome(t, relaxed(attempt(t, "loopback alone", "")), "done")
}

func TestAConfinedChildReachesNoAbstractSocket(t *testing.T) {
	address := "@" + t.TempDir()
	defer must(net.Listen("unix", address)).Close()
	expectRefusal(t, "abstract", address, func() {})
}

func TestAConfinedChildHasSocketsOfItsOwnIfLandlockGuardsTheOthers(t *testing.T) {
	want := "refused"
	if landlockVersion() >= guardsUnixSockets {
		want = "done"
	}
	expectOutcome(t, attempt(t, "own socket", ""), want)
}

// The child is this test again. It takes the filter for an older kernel, without Landlock, and becomes the attempt.
func TestTheFilterAloneKeepsAChildFromListeners(t *testing.T) {
	if os.Getenv(roleVariable) == "filtered" {
		argv := os.Args[2:]
		runtime.LockOSThread()
		if err := filterCalls(false, false); err != nil {
			t.Fatal(err)
		}
		t.Fatal(syscall.Exec(argv[0], argv, nil))
	}
	for _, network := range []string{"tcp", "udp", "unix", "unixgram"} {
		python := attempt(t, network, listen(t, network))
		expectOutcome(t, Command{
			Path: must(os.Executable()),
			Args: slices.Concat([]string{"-test.run=" + t.Name(), python.Path}, python.Args),
			Env:  []string{roleVariable + "=filtered"},
		}, "refused")
	}
}

// The child is this test again. It hides Landlock from itself, as some containers do, and becomes the helper.
func TestWithoutLandlockAConfinedChildNeverStarts(t *testing.T) {
	if os.Getenv(roleVariable) == "without Landlock" {
		runtime.LockOSThread()
		if err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: refuse("landlock_create_ruleset")}); err != nil {
			t.Fatal(err)
		}
		t.Fatal(execConfined([]string{"--", "/bin/echo", "ran"}))
	}
	child := Command{Path: must(os.Executable()), Args: []string{"-test.run=" + t.Name()}, Env: []string{roleVariable + "=without Landlock"}}
	if got := string(must(Run(t.Context(), child, 0)).Stdout); !strings.Contains(got, ErrNoConfinement.Error()) {
		t.Errorf("the child said: %s", got)
	}
}

func TestAChildThatCannotBeConfinedNeverStarts(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	command := shell("echo ran")
	command.Confinement = &Confinement{Writable: []string{absent}}
	result := must(Run(t.Context(), command, 0))
	if len(result.Stdout) > 0 || result.Record.ExitCode != 126 || !strings.Contains(string(result.Stderr), "could not start a confined program") {
		t.Errorf("got the status %d, %q and %q", result.Record.ExitCode, result.Stdout, result.Stderr)
	}
}
