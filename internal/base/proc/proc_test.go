package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const roleVariable = "PROC_TEST_ROLE"

// TestMain lets the test binary play the processes that a shell cannot.
func TestMain(m *testing.M) {
	BecomeConfined()
	switch os.Getenv(roleVariable) {
	case "parent":
		child, err := Start(shell("sleep 600 & echo $$ $!; wait"))
		if err != nil {
			panic(err)
		}
		_, _ = io.Copy(os.Stdout, child.Stdout)
	case "large":
		ballast := []byte(strings.Repeat("x", 64<<20))
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		runtime.KeepAlive(ballast)
	default:
		goleak.VerifyTestMain(m)
	}
}

func shell(script string, args ...string) Command {
	return Command{Path: "/bin/sh", Args: append([]string{"-c", script}, args...), Env: []string{"PATH=/usr/bin:/bin"}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, command Command) *Child {
	child := must(Start(command))
	t.Cleanup(child.Stop)
	return child
}

func firstLine(r io.Reader) string { return must(bufio.NewReader(r).ReadString('\n')) }

// awaitDeath waits until each process in a list of ids is gone or a zombie, which a container's init may never reap.
func awaitDeath(t *testing.T, pids string) {
	t.Helper()
	if strings.TrimSpace(pids) == "" {
		t.Fatal("the child named no process")
	}
	deadline := time.Now().Add(time.Minute)
	for pid := range strings.FieldsSeq(pids) {
		for syscall.Kill(must(strconv.Atoi(pid)), 0) == nil {
			if stat, _ := os.ReadFile("/proc/" + pid + "/stat"); strings.Contains(string(stat), ") Z") {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %s is still alive", pid)
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
}

func TestAnExitStatusIsAResult(t *testing.T) {
	command := shell(`cat; printf %s "$0"; ls >&2; exit 3`, "$HOME; *")
	command.Stdin, command.Dir = []byte("in "), t.TempDir()
	must(0, os.Mkdir(command.Dir+"/here", 0o700))
	result, err := Run(t.Context(), command, 0)
	if record := result.Record; err != nil || record.Command != "sh" || record.ExitCode != 3 || record.Failed || record.Stdout != "" {
		t.Fatalf("got %+v, %v", record, err)
	}
	if failure := result.Failure(); !failure.Failed || failure.Stdout != "in $HOME; *" || failure.Stderr != "here\n" {
		t.Errorf("got %+v", failure)
	}
}

func TestNoEnvironmentIsInherited(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	if result := must(Run(t.Context(), Command{Path: "/usr/bin/env"}, 0)); len(result.Stdout) != 0 {
		t.Errorf("the child saw %s", result.Stdout)
	}
}

func TestFailingToStartIsAnErrorWithARecord(t *testing.T) {
	for _, command := range []Command{{Path: "/absent/sh"}, {Path: "sh", Dir: "/bin"}, {Path: "/bin/sh", Dir: "/absent"}} {
		result, err := Run(t.Context(), command, 0)
		if err == nil || result.Record.Command != "sh" || result.Record.ExitCode != -1 {
			t.Errorf("%+v gave %+v, %v", command, result.Record, err)
		}
		if _, err := Start(command); err == nil {
			t.Errorf("%+v started", command)
		}
	}
}

func TestATimeoutIsAnError(t *testing.T) {
	result, err := Run(t.Context(), shell("sleep 600"), 20*time.Millisecond)
	if !errors.Is(err, context.DeadlineExceeded) || !result.Record.TimedOut || result.Record.ExitCode != -1 {
		t.Errorf("got %+v, %v", result.Record, err)
	}
}

func TestCancellationEndsTheGroup(t *testing.T) {
	fifo := t.TempDir() + "/ready"
	must(0, syscall.Mkfifo(fifo, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		must(os.ReadFile(fifo))
	}()
	result, err := Run(ctx, shell(`sleep 600 & echo $!; : > "$0"; wait`, fifo), 0)
	if !errors.Is(err, context.Canceled) || result.Record.TimedOut {
		t.Errorf("got %+v, %v", result.Record, err)
	}
	awaitDeath(t, string(result.Stdout))
}

func TestWhatAChildLeavesBehindEndsWithIt(t *testing.T) {
	command := shell("sleep 600 & echo $!")
	command.Stdin = make([]byte, 1<<20) // more than a pipe holds, and never read
	awaitDeath(t, string(must(Run(t.Context(), command, 0)).Stdout))
}

func TestOutputIsCappedAndPreviewsEndAtALine(t *testing.T) {
	result := must(run(t.Context(), shell("yes abcdef | head -c 3000000"), 0, 1<<20))
	if len(result.Stdout) != 1<<20 || !result.Record.StdoutTruncated || result.Record.StderrTruncated || result.Record.ExitCode != 0 {
		t.Errorf("got %d bytes and %+v", len(result.Stdout), result.Record)
	}
	if preview := result.Failure().Stdout; len(preview) > maxKept || !strings.HasSuffix(preview, "abcdef\n") {
		t.Errorf("the preview has %d bytes", len(preview))
	}
}

func TestAChildTalksUntilItIsStopped(t *testing.T) {
	child := start(t, shell(`sleep 600 & read -r word; echo $! $word; wait`))
	must(fmt.Fprintln(child.Stdin, child.PID()))
	pids := firstLine(child.Stdout)
	if record := child.Record(); record.Failed || record.ExitCode != 0 {
		t.Errorf("while running: %+v", record)
	}
	child.Stop()
	child.Stop()
	awaitDeath(t, pids)
	if child.Record().Failed || child.RSS() != 0 {
		t.Errorf("after Stop: %+v, %d bytes", child.Record(), child.RSS())
	}
}

func TestACrashedChildLeavesTheEndOfItsStderr(t *testing.T) {
	child := start(t, shell("yes noise | head -n 200000 >&2; echo fatal >&2; echo reply; kill -s KILL $$"))
	<-child.Done()
	if reply := string(must(io.ReadAll(child.Stdout))); reply != "reply\n" {
		t.Errorf("read %q", reply)
	}
	child.Stop()
	record := child.Record()
	if !record.Failed || !record.StderrTruncated || len(record.Stderr) > maxKept ||
		!strings.HasPrefix(record.Stderr, "noise\n") || !strings.HasSuffix(record.Stderr, "fatal\n") {
		t.Errorf("failed %t, truncated %t, %d bytes", record.Failed, record.StderrTruncated, len(record.Stderr))
	}
}

func TestRSSCountsWhatAWrapperForks(t *testing.T) {
	for _, wrapper := range []string{`"$0"; exit`, `sh -c 'exec 3<&0; "$0" <&3 &' "$0"; sleep 600`} {
		child := start(t, shell("export "+roleVariable+"=large; "+wrapper, must(os.Executable())))
		firstLine(child.Stdout)
		if rss := child.RSS(); rss < 64<<20 {
			t.Errorf("%s: RSS is %d", wrapper, rss)
		}
	}
	if rss := start(t, shell("cat")).RSS(); rss >= 64<<20 {
		t.Errorf("another group was counted: RSS is %d", rss)
	}
}

func TestNoDescendantOutlivesAKilledParent(t *testing.T) {
	parent := exec.CommandContext(t.Context(), must(os.Executable()))
	parent.Env = []string{roleVariable + "=parent"}
	output := must(parent.StdoutPipe())
	must(0, parent.Start())
	pids := firstLine(output)
	must(0, parent.Process.Kill())
	_ = parent.Wait()
	awaitDeath(t, pids)
}

func TestAChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	children := make(chan *Child)
	for range 8 {
		go func() {
			runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
			children <- start(t, shell("cat"))
		}()
	}
	for range 8 {
		child := <-children
		must(fmt.Fprintln(child.Stdin, "alive"))
		if line := firstLine(child.Stdout); line != "alive\n" {
			t.Errorf("read %q", line)
		}
	}
}
