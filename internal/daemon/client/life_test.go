package client_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/server"
	"shadowlens/internal/testenv"
)

func TestTenFrontEndsAtOnceShareOneDaemonAndOnePyright(t *testing.T) {
	f := newToolFixture(t)
	var checks sync.WaitGroup
	for range 10 {
		checks.Go(func() {
			check := exec.Command(binary(newer), "check", "breaking.patch")
			check.Dir, check.Env = f.root, f.environ
			if output, _ := check.CombinedOutput(); !strings.Contains(string(output), "Introduces 2 errors") || regexp.MustCompile("daemon|DATA RACE").Match(output) {
				t.Errorf("a check said:\n%s", output)
			}
		})
	}
	checks.Wait()
	status := f.status()
	if f.starts() != 1 || len(status.Backends) != 1 {
		t.Fatalf("%d daemons started, and the last has %+v", f.starts(), status.Backends)
	}
	f.must(client.Stop(t.Context(), f.dir().Path))
	if !gone(status.PID) || !gone(status.Backends[0].PID) {
		t.Errorf("Stop returned before all of %+v was gone", status)
	}
}

func TestAKilledDaemonTakesItsPyrightAlongAndIsReplaced(t *testing.T) {
	f := newToolFixture(t)
	agent := f.client(newer)
	f.check(agent)
	first := f.status()
	f.must(syscall.Kill(first.PID, syscall.SIGKILL))
	f.check(agent)
	f.await("pyright's end", func() bool { return gone(first.Backends[0].PID) })
	if second := f.status(); second.PID == first.PID || len(second.Backends) != 1 {
		t.Errorf("after %+v came %+v", first, second)
	}
}

func TestAWatcherRestartsACrashedDaemonButNotAStoppedOne(t *testing.T) {
	f := newFixture(t)
	editor, agent := f.client(newer), f.client(newer)
	shown := f.watch(editor)
	shown()
	f.must(syscall.Kill(f.status().PID, syscall.SIGKILL))
	f.await("a second daemon", func() bool { return f.starts() == 2 })
	f.must(agent.Publish(t.Context(), f.proposal("a")))
	shown("a's")

	f.must(client.Stop(t.Context(), f.dir().Path))
	shown()
	time.Sleep(500 * time.Millisecond) // long enough for the watcher to look for a daemon several times
	if f.dir().HasSocket() || f.starts() != 2 {
		t.Errorf("the watcher has undone the stop; %d daemons started", f.starts())
	}
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	shown("b's")
}

func TestTheDaemonEndsOnASignalOrWithoutItsSocket(t *testing.T) {
	testenv.NeedsTools(t, "ps")
	for name, end := range map[string]func(pid int, socket string) error{
		"SIGTERM": func(pid int, _ string) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"deleted": func(_ int, socket string) error { return os.Remove(socket) },
		"replaced": func(_ int, socket string) error {
			return errors.Join(os.WriteFile(socket+".new", nil, 0o600), os.Rename(socket+".new", socket))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c := f.client(newer)
			pid, socket := f.start(c).PID, f.dir().Socket().OS()
			f.must(end(pid, socket))
			f.await("the daemon's end", func() bool { return gone(pid) })
			if exists(socket) != (name == "replaced") {
				t.Errorf("the daemon must remove its own socket and nothing else")
			}
			if f.start(c).PID == pid {
				t.Error("no new daemon answers")
			}
		})
	}
}

func TestARuntimeDirectoryTooLongForASocketStillServes(t *testing.T) {
	f := newFixture(t)
	f.runtimeDir = filepath.Join(f.runtimeDir, strings.Repeat("long", 40))
	if status := f.start(f.client(newer, "SHADOWLENS_RUNTIME_DIR="+f.runtimeDir)); status.Version != newer {
		t.Errorf("got %+v", status)
	}
}

func TestANewerFrontEndTakesOverAndAnOlderOneFollows(t *testing.T) {
	f := newToolFixture(t)
	old := f.client(older)
	shown := f.watch(old)
	id := f.check(old).Effect.ProposalID
	shown(id)
	first := f.status()

	f.must(f.client(newer).Publish(t.Context(), f.proposal("new")))
	if state := shown(id, "new's"); len(state.Proposals[0].Introduced) != 2 {
		t.Errorf("the proposal came through as %+v", state.Proposals[0])
	}
	f.start(old)
	if status := f.start(f.client(older)); status.Version != newer || f.starts() != 2 || !gone(first.PID) {
		t.Errorf("after %+v and %d starts there is %+v", first, f.starts(), status)
	}

	f.must(os.WriteFile(filepath.Join(f.root, "other.py"), nil, 0o600))
	f.await("a new verdict from the new daemon", func() bool {
		p, _ := old.Proposal(t.Context(), id)
		return p != nil && p.Version > 0 && !p.Rechecking && len(p.Introduced) == 2
	})
}

func TestAFrontEndWhoseFileWasDowngradedTakesOverOnlyOnce(t *testing.T) {
	f := newFixture(t)
	options := f.options(newer)
	options.Executable = binary(older)
	c := f.clientWith(options)
	f.start(f.client(older))
	f.start(c)
	f.must(client.Stop(t.Context(), f.dir().Path))
	third := f.start(f.client(older))
	if f.start(c).PID != third.PID || f.starts() != 3 {
		t.Errorf("%d daemons started, want 3", f.starts())
	}
}

func TestAClientWithNoExecutableLeavesAnOlderDaemonRunning(t *testing.T) {
	f := newFixture(t)
	first := f.start(f.client(older))
	options := f.options(newer)
	options.Executable = ""
	if f.start(f.clientWith(options)).PID != first.PID {
		t.Error("the daemon was replaced")
	}
}

func TestWithdrawingReachesADaemonAndStartsNone(t *testing.T) {
	f := newFixture(t)
	c := f.client(newer)
	f.must(c.Withdraw(t.Context(), "ann"))
	if f.dir().HasSocket() {
		t.Error("a daemon was started")
	}
	p := f.proposal("ann")
	f.must(c.Publish(t.Context(), p))
	f.must(c.Withdraw(t.Context(), p.Author.ID))
	if left, err := c.Proposal(t.Context(), p.ID); left != nil || err != nil {
		t.Errorf("the proposal is %+v (%v), want none", left, err)
	}
}

func TestAnOlderProtocolWorksAloneAndSaysWhy(t *testing.T) {
	f := newToolFixture(t)
	pid := f.start(f.client(newer)).PID
	old := f.options(older)
	old.Build.Protocol--
	f.check(f.clientWith(old))
	f.expectOneNotice("version " + newer)
	if status := f.status(); status.PID != pid || len(status.Backends) != 0 {
		t.Errorf("the daemon was disturbed: %+v", status)
	}
}

func TestWithoutASocketAFrontEndWorksAloneAndSaysSoOnce(t *testing.T) {
	f := newToolFixture(t)
	f.must(os.MkdirAll(filepath.Join(f.dir().Socket().OS(), "taken"), 0o700))
	c := f.client(newer)
	shown := f.watch(c)
	for _, wantNote := range []bool{true, false} {
		result := f.check(c)
		shown(result.Effect.ProposalID)
		if slices.ContainsFunc(result.Notes, func(n api.Note) bool { return n.Code == "no_daemon" }) != wantNote {
			t.Errorf("only the first report should have the note, got %q", result.Notes)
		}
	}
	f.expectOneNotice("no socket can be made")
}

func TestAnIdleDaemonExitsAndRemovesItsSocket(t *testing.T) {
	f := newFixture(t)
	select {
	case <-f.serve(server.Options{IdleLife: 50 * time.Millisecond}):
	case <-time.After(timeout):
		t.Fatal("it is still running")
	}
	if f.dir().HasSocket() {
		t.Error("the socket is left")
	}
}
