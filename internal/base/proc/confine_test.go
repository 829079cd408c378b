package proc

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"shadowlens/internal/testenv"
)

// attempt returns the command that makes one of the attempts of testdata/attempts.py, confined to a new scratch directory.
func attempt(t *testing.T, name, target string) Command {
	t.Helper()
	testenv.NeedsTools(t, "python3")
	scratch := testenv.TempDir(t)
	return Command{
		Path:        must(exec.LookPath("python3")),
		Args:        []string{"-B", must(filepath.Abs("testdata/attempts.py")), name, scratch, target},
		Env:         []string{"TMPDIR=" + scratch},
		Confinement: &Confinement{Writable: []string{scratch}},
	}
}

func relaxed(command Command) Command {
	command.Confinement.Relaxed = true
	return command
}

func expectOutcome(t *testing.T, command Command, want string) {
	t.Helper()
	result := must(Run(t.Context(), command, 0))
	if got := strings.TrimSpace(string(result.Stdout)); got != want {
		t.Errorf("%q gave %q, want %q; its errors: %s", command.Args, got, want, result.Stderr)
	}
}

// expectRefusal also makes the attempt unconfined, to show that nothing but the confinement stops it.
func expectRefusal(t *testing.T, name, target string, afterRefusal func()) {
	t.Helper()
	expectOutcome(t, attempt(t, name, target), "refused")
	afterRefusal()
	free := attempt(t, name, target)
	free.Confinement = nil
	expectOutcome(t, free, "done")
}

func fileOutside(t *testing.T) string {
	file := filepath.Join(testenv.TempDir(t), "file")
	testenv.WriteFile(t, file, "old")
	return file
}

func TestAConfinedChildChangesNothingOutsideItsScratch(t *testing.T) {
	for _, name := range []string{
		"write", "append", "create", "mkdir", "truncate", "truncate on opening", "remove",
		"rename", "rename into scratch", "rename out of scratch", "link into scratch", "link out of scratch", "symlink",
		"write through a symlink", "write in a child", "chmod", "chmod by descriptor", "chmod through a symlink", "utime",
	} {
		t.Run(name, func(t *testing.T) {
			file := fileOutside(t)
			before := must(os.Stat(file))
			expectOutcome(t, relaxed(attempt(t, name, file)), "refused")
			expectRefusal(t, name, file, func() {
				after := must(os.Stat(file))
				content := string(must(os.ReadFile(file)))
				entries := must(os.ReadDir(filepath.Dir(file)))
				if content != "old" || len(entries) != 1 || after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
					t.Errorf("the file holds %q, has the mode %v and the time %v, among %v", content, after.Mode(), after.ModTime(), entries)
				}
			})
		})
	}
}

// listen opens a listener for the test's duration, and returns its port or its path.
func listen(t *testing.T, network string) string {
	address := "127.0.0.1:0"
	if strings.HasPrefix(network, "unix") {
		address = filepath.Join(must(os.MkdirTemp("", "")), "socket") //nolint:usetesting // the name of t.TempDir is too long for a socket
		t.Cleanup(func() { os.RemoveAll(filepath.Dir(address)) })
	}
	var listener io.Closer
	switch network {
	case "tcp":
		tcp := must(net.Listen(network, address))
		listener = tcp
		address = strconv.Itoa(tcp.Addr().(*net.TCPAddr).Port)
	case "udp":
		udp := must(net.ListenPacket(network, address))
		listener = udp
		address = strconv.Itoa(udp.LocalAddr().(*net.UDPAddr).Port)
	case "unix":
		listener = must(net.Listen(network, address))
	case "unixgram":
		listener = must(net.ListenPacket(network, address))
	}
	t.Cleanup(func() { listener.Close() })
	return address
}

func TestAConfinedChildReachesNoListener(t *testing.T) {
	for _, network := range []string{"tcp", "udp", "unix", "unixgram"} {
		t.Run(network, func(t *testing.T) { expectRefusal(t, network, listen(t, network), func() {}) })
	}
}

func TestAConfinedChildHasWhatPythonToolsNeed(t *testing.T) {
	for _, name := range []string{
		"read", "null device", "temporary files", "sqlite", "subprocess", "threads", "asyncio", "socketpair",
		"multiprocessing by fork", "multiprocessing by spawn",
	} {
		t.Run(name, func(t *testing.T) { expectOutcome(t, attempt(t, name, fileOutside(t)), "done") })
	}
}

func TestARelaxedChildHasWhatTestSuitesNeed(t *testing.T) {
	for _, name := range []string{"temporary files", "sqlite", "asyncio", "semaphore", "pool", "own metadata", "own server", "datagram socket"} {
		t.Run(name, func(t *testing.T) { expectOutcome(t, relaxed(attempt(t, name, fileOutside(t))), "done") })
	}
}

func TestARelaxedChildReachesOnlyTCPListeners(t *testing.T) {
	for network, want := range map[string]string{"tcp": "done", "udp": "refused", "unix": "refused", "unixgram": "refused"} {
		t.Run(network, func(t *testing.T) { expectOutcome(t, relaxed(attempt(t, network, listen(t, network))), want) })
	}
}

func TestAChildWhosePermitIsRefusedNeverStarts(t *testing.T) {
	refusal := errors.New("not allowed")
	marker := filepath.Join(t.TempDir(), "ran")
	command := shell(`: >"$0"`, marker)
	command.Permit = func() error { return refusal }
	_, err := Run(t.Context(), command, 0)
	if _, statErr := os.Stat(marker); !errors.Is(err, refusal) || statErr == nil {
		t.Errorf("got %v; the child ran: %v", err, statErr == nil)
	}
}

func TestAChildEndsWhenItsPermitIsWithdrawn(t *testing.T) {
	refusal := errors.New("no longer allowed")
	var asked atomic.Bool
	command := shell("sleep 600")
	command.Permit = func() error {
		if asked.Swap(true) {
			return refusal
		}
		return nil
	}
	if _, err := Run(t.Context(), command, 0); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}
