package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/mcp/reply"
)

// listing describes each entry of the workspace that this process can reach.
func (f *fixture) listing() map[string]string {
	entries := map[string]string{}
	_ = filepath.Walk(f.root, func(path string, info fs.FileInfo, _ error) error {
		if info != nil {
			entries[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return nil
	})
	return entries
}

// expectNoTrace stops the daemon, and fails the test if a mirror is left or the workspace differs from its listing.
func (f *fixture) expectNoTrace(before map[string]string) {
	f.Helper()
	if status, err := client.Query(f.Context(), f.dir().Path); err == nil {
		f.must(client.Stop(f.Context(), f.dir().Path))
		for _, backend := range status.Backends {
			f.await("pyright's end", func() bool { return gone(backend.PID) })
		}
	}
	if left, _ := filepath.Glob(f.runtimeDir + "/scratch/*"); len(left) > 0 {
		f.Errorf("%q is left", left)
	}
	if !maps.Equal(before, f.listing()) {
		f.Error("the workspace has changed")
	}
}

// checkUnder checks the breaking patch from a shell. prefix comes before the command, and binds the daemon that this starts too.
func (f *fixture) checkUnder(prefix string) (reply reply.Report) {
	f.Helper()
	defer f.expectNoTrace(f.listing())
	check := exec.Command("/bin/sh", "-c", prefix+` "$0" check --json breaking.patch`, binary(newer))
	var stderr strings.Builder
	check.Dir, check.Env, check.Stderr = f.root, f.environ, &stderr
	output, err := check.Output()
	if json.Unmarshal(output, &reply) != nil || err == nil || strings.Contains(stderr.String(), "DATA RACE") {
		f.Fatalf("want a report and a status that is no pass, got %v\n%s%s", err, output, &stderr)
	}
	return reply
}

func (f *fixture) expectUnchecked(reply reply.Report, cause string) {
	f.Helper()
	if reply.Decision == api.ApplyPatch || reply.Decision == api.RevisePatch || !strings.Contains(reply.Summary.Detail, cause) {
		f.Errorf("want no result because of %q, got %s", cause, reply.JSON())
	}
}

func (f *fixture) expectBreakage(reply reply.Report) {
	f.Helper()
	if reply.Impact == nil || reply.Impact.IntroducedCount != 2 {
		f.Errorf("want two findings, got %s", reply.JSON())
	}
}

func TestAFullDiskIsNamedAndPassesNothing(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	f.expectUnchecked(f.checkUnder("ulimit -f 0;"), "file too large")
	f.must(os.WriteFile(f.root+"/large.py", []byte(strings.Repeat("# filler\n", 20_000)), 0o600))
	f.expectUnchecked(f.checkUnder("ulimit -f 64;"), "file too large")
}

func TestFiveThousandDirectoriesNeedFewDescriptors(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	for i := range 5000 {
		f.must(os.MkdirAll(fmt.Sprintf("%s/data/d%d/d%d", f.root, i/100, i), 0o700))
	}
	f.expectBreakage(f.checkUnder("ulimit -n 256;"))
}

func TestUnreadableFilesAreCountedAndFIFOsAndLoopsArePassedOver(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	f.must(errors.Join(
		os.WriteFile(f.root+"/closed.py", []byte("x = 1\n"), 0), os.Mkdir(f.root+"/locked", 0), os.Symlink("locked/a.py", f.root+"/behind.py"),
		syscall.Mkfifo(f.root+"/pipe.py", 0o600), syscall.Mkfifo(f.root+"/.gitignore", 0o600), os.Symlink("pipe.py", f.root+"/piped.py"),
		os.Symlink("b.py", f.root+"/a.py"), os.Symlink("a.py", f.root+"/b.py"), os.Symlink(".", f.root+"/again"),
	))
	prefix := ""
	if os.Geteuid() == 0 {
		// Another user could not reach tools in root's home, so root gives up its right to read everything.
		prefix = "setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search"
	}
	reply := f.checkUnder(prefix)
	f.expectBreakage(reply)
	if !slices.ContainsFunc(reply.Confidence.Factors, func(s string) bool { return strings.HasPrefix(s, "unreadable_files: 3 ") }) {
		t.Errorf("want a note of three unreadable entries, got %q", reply.Confidence.Factors)
	}
}

func TestARuntimeDirectoryOfAnotherUserIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	foreign := "/"
	if os.Geteuid() == 0 {
		foreign = t.TempDir()
		f.must(os.Chown(foreign, 65534, 65534))
	}
	f.environ = append(f.environ, "SHADOWLENS_RUNTIME_DIR="+foreign)
	f.expectUnchecked(f.checkUnder(""), "belongs to another user")
	if exists(foreign+"/scratch") || exists(foreign+"/daemon.log") {
		t.Error("the directory was written to")
	}
}

func TestADeletedRuntimeDirectoryEndsItsDaemonAndTheNextOneAnswers(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	defer f.expectNoTrace(f.listing())
	c := f.client(newer)
	f.check(c)
	first := f.status()
	f.must(os.RemoveAll(f.runtimeDir))
	f.await("the end of the daemon and its pyright", func() bool { return gone(first.PID) && gone(first.Backends[0].PID) })
	f.check(c)
}

func TestAnEditorsFolderIsWarmedAgainAfterACrash(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	defer f.expectNoTrace(f.listing())
	editor := f.client(newer)
	f.watch(editor)()
	f.must(editor.Warm(t.Context(), api.Target{Caller: api.NewCaller(fspath.FromOS(f.root), f.environ), Root: f.root}))
	first := f.status()
	f.must(syscall.Kill(first.PID, syscall.SIGKILL))
	f.await("a second daemon with a pyright", func() bool {
		status, err := client.Query(t.Context(), f.dir().Path)
		return err == nil && status.PID != first.PID && len(status.Backends) == 1
	})
}

func TestATakeoverKeepsTheResultsOfVerifications(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	old := f.client(older)
	f.must(old.Publish(t.Context(), f.proposal("a")))
	for i, run := range []*api.Run{
		{ID: "tree", Status: api.Passed}, {ID: "patch", Status: api.Failed, Patched: true, ProposalID: "a's"}, {ID: "open", Status: api.Running},
	} {
		run.Root, run.Started = fspath.FromOS(f.root), time.Unix(int64(i), 0)
		f.must(old.PublishRun(t.Context(), run))
	}
	c := f.client(newer)
	f.start(c)
	state := f.watch(c)("a's")
	if runs := state.Runs; f.starts() != 2 || len(runs) != 2 || runs[0].Status != api.Passed || runs[1].ProposalID != "a's" {
		t.Errorf("after %d starts, the runs are %+v", f.starts(), runs)
	}
}

func TestAFolderThatKeepsKillingDaemonsIsNoLongerWarmed(t *testing.T) {
	f := newFixture(t)
	dir, err := wire.OpenDir(f.dir().Path)
	f.must(err)
	listener, err := dir.Listen()
	f.must(err)

	// Each connection stands for a daemon. It ends when it is warmed, except for the first, which the test ends.
	options := f.options(newer)
	conns := make(chan *jsonrpc.Conn, 10)
	var warmings atomic.Int32
	all := wire.Handlers{}
	wire.Hello.Handle(all, func(context.Context, wire.Peer, wire.None) (wire.Greeting, error) {
		return wire.Greeting{Build: options.Build}, nil
	})
	wire.Watch.Handle(all, func(ctx context.Context, peer wire.Peer, _ []fspath.Abs) (wire.None, error) {
		conns <- peer.Conn
		<-ctx.Done()
		return wire.None{}, ctx.Err()
	})
	wire.Warm.Handle(all, func(_ context.Context, peer wire.Peer, _ api.Target) (wire.None, error) {
		if warmings.Add(1) > 1 {
			peer.Conn.Close()
		}
		return wire.None{}, nil
	})
	var accepting sync.WaitGroup
	defer accepting.Wait()
	defer listener.Close()
	accepting.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			all.Serve(context.WithoutCancel(t.Context()), socket, zerolog.Nop())
		}
	})

	editor := f.clientWith(options)
	f.must(editor.Warm(t.Context(), api.Target{Root: f.root}))
	f.watch(editor)
	(<-conns).Close()
	f.await("two more warmings", func() bool { return warmings.Load() >= 3 })
	time.Sleep(500 * time.Millisecond) // long enough for the watcher to join several more daemons
	if warmings.Load() != 3 {
		t.Errorf("%d daemons were warmed, want 3", warmings.Load())
	}
}
