package client

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/engine/board"
)

func TestTenFrontEndsAtOnceShareOneDaemonAndOnePyright(t *testing.T) {
	f := newFixture(t)
	var checks sync.WaitGroup
	for range 10 {
		checks.Go(func() {
			check := exec.Command(binary(newer), "check", "breaking.patch")
			check.Dir, check.Env = f.root, f.environ
			if output, _ := check.CombinedOutput(); !strings.Contains(string(output), "Introduces 2 errors") || strings.Contains(string(output), "daemon") {
				t.Errorf("a check said:\n%s", output)
			}
		})
	}
	checks.Wait()
	status := f.status()
	if f.starts() != 1 || len(status.Backends) != 1 {
		t.Fatalf("%d daemons started, and the last has %+v", f.starts(), status.Backends)
	}
	f.must(Stop(t.Context(), f.runtimeDir))
	if !gone(status.PID) || !gone(status.Backends[0].PID) {
		t.Errorf("Stop returned before all of %+v was gone", status)
	}
}

func TestAKilledDaemonTakesItsPyrightAlongAndIsReplaced(t *testing.T) {
	f := newFixture(t)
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

	f.must(Stop(t.Context(), f.runtimeDir))
	shown()
	if _, err := editor.connect(t.Context(), true); !errors.Is(err, ErrNotRunning) || f.starts() != 2 {
		t.Errorf("the watcher's search gave %v, after %d starts", err, f.starts())
	}
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	shown("b's")
}

func TestTheDaemonEndsOnASignalOrWithoutItsSocket(t *testing.T) {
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
			pid, socket := f.start(c).PID, filepath.Join(f.runtimeDir, socketName)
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
	f := newFixture(t)
	old := f.client(older)
	shown := f.watch(old)
	id := *f.check(old).Impact.ProposalID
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
}

func TestAFrontEndWhoseFileWasDowngradedTakesOverOnlyOnce(t *testing.T) {
	f := newFixture(t)
	c := f.client(newer)
	c.options.Executable = binary(older)
	f.start(f.client(older))
	for range 3 {
		f.start(c)
		c.link.close()
	}
	if f.starts() != 2 {
		t.Errorf("%d daemons started, want 2", f.starts())
	}
}

func TestAnOlderProtocolWorksAloneAndSaysWhy(t *testing.T) {
	f := newFixture(t)
	pid := f.start(f.client(newer)).PID
	old := f.client(older)
	old.options.Build.Protocol--
	f.check(old)
	f.expectOneNotice("version " + newer)
	if status := f.status(); status.PID != pid || len(status.Backends) != 0 {
		t.Errorf("the daemon was disturbed: %+v", status)
	}
}

func TestWithoutASocketAFrontEndWorksAloneAndSaysSoOnce(t *testing.T) {
	f := newFixture(t)
	f.must(os.MkdirAll(filepath.Join(f.runtimeDir, socketName, "taken"), 0o700))
	c := f.client(newer)
	shown := f.watch(c)
	for _, wantNote := range []bool{true, false} {
		reply := f.check(c)
		shown(*reply.Impact.ProposalID)
		if slices.ContainsFunc(reply.Confidence.Factors, func(s string) bool { return strings.HasPrefix(s, "no_daemon: ") }) != wantNote {
			t.Errorf("only the first report should have the note, got %q", reply.Confidence.Factors)
		}
	}
	f.expectOneNotice("no socket can be made")
}

func TestAnIdleDaemonExitsAndRemovesItsSocket(t *testing.T) {
	f := newFixture(t)
	select {
	case <-f.serve(ServerOptions{IdleLife: 50 * time.Millisecond}):
	case <-time.After(patience):
		t.Fatal("it is still running")
	}
	if place(f.runtimeDir).hasSocket() {
		t.Error("the socket is left")
	}
}

func TestIdlenessCountsFromTheLastClientOrProposal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, clients := board.New(), make(chan int)
		defer b.Close()
		var work sync.WaitGroup
		defer work.Wait()
		start := time.Now()
		work.Go(func() {
			clients <- 1
			time.Sleep(time.Hour)
			b.Publish(&api.Proposal{ID: "p", Made: time.Now()})
			clients <- 0
			time.Sleep(20 * time.Minute)
			b.Dismiss("p")
		})
		if err := awaitIdle(t.Context(), b, clients, defaultIdleLife); !errors.Is(err, errIdle) || time.Since(start) != 95*time.Minute {
			t.Errorf("ended with %v after %v", err, time.Since(start))
		}
	})
}

func TestBuildsAreOrderedByProtocolThenVersionThenTime(t *testing.T) {
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range []struct {
		a, b Build
		want int
	}{
		{Build{2, "1.0.0", early}, Build{1, "2.0.0", late}, 1},
		{Build{1, "v1.10.0", early}, Build{1, "1.9.0", late}, 1},
		{Build{1, "1.2.4-0.20260102030405-0123456789ab", early}, Build{1, "1.2.3", late}, 1},
		{Build{1, "0.1.0+0123456789ab", late}, Build{1, "0.1.0+ba9876543210", early}, 1},
		{Build{1, "1.2.3+dirty", late}, Build{1, "1.2.3", early}, 1},
		{Build{1, "devel", late}, Build{1, "9.0.0", early}, 1},
		{Build{1, "1.2.3", late}, Build{1, "1.2.3", early}, 0},
	} {
		if c.a.compare(c.b) != c.want || c.b.compare(c.a) != -c.want {
			t.Errorf("%v against %v gives %d, and %d in reverse; want %d", c.a, c.b, c.a.compare(c.b), c.b.compare(c.a), c.want)
		}
	}
}

func TestTheLogKeepsItsSizeAndOnePredecessor(t *testing.T) {
	f := newFixture(t)
	log, err := OpenLog(f.runtimeDir)
	f.must(err)
	defer log.Close()
	for _, letter := range []string{"a", "b", "c"} {
		_, err := log.Write([]byte(strings.Repeat(letter, maxLog-1)))
		f.must(err)
	}
	for suffix, letter := range map[string]string{"": "c", ".1": "b"} {
		if text, _ := os.ReadFile(LogPath(f.runtimeDir) + suffix); string(text) != strings.Repeat(letter, maxLog-1) {
			t.Errorf("daemon.log%s has %d bytes that start %.3q", suffix, len(text), text)
		}
	}
}
