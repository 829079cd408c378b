package client_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/server"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/cli"
	"shadowlens/internal/testenv"
)

const (
	demo = "../../../testdata/demo"
	// binariesVariable tells the tests where TestMain has linked the two versions.
	binariesVariable = "DAEMON_TEST_BINARIES"
	older, newer     = "1.9.0", "1.10.0"
	// timeout only bounds a test that would otherwise hang.
	timeout = 2 * time.Minute
)

// TestMain lets the test binary stand in for shadowlens, so that the daemons run under the race detector when the tests do.
// It is shadowlens when it is run through a link whose name is a version.
func TestMain(m *testing.M) {
	if version := filepath.Base(os.Args[0]); version == older || version == newer {
		process := cli.ThisProcess(app.New().Core, app.New().Language, version)
		process.Executable = os.Args[0]
		syscall.Exit(cli.Main(context.Background(), process)) // os.Exit would let the race detector sleep for a second
	}
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "shadowlens-binaries-")
	if err != nil {
		panic(err)
	}
	err = errors.Join(os.Symlink(self, filepath.Join(dir, older)), os.Symlink(self, filepath.Join(dir, newer)), os.Setenv(binariesVariable, dir))
	if err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		_ = os.RemoveAll(dir)
		os.Exit(status)
	}))
}

// A fixture is a copy of the demo project, with a runtime directory of its own.
type fixture struct {
	*testing.T

	root, runtimeDir string
	environ          []string

	mu      sync.Mutex // guards notices
	notices []string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	dir := testenv.TempDir(t)
	f := &fixture{T: t, root: filepath.Join(dir, "shop"), runtimeDir: filepath.Join(dir, "run")}
	f.must(os.CopyFS(f.root, os.DirFS(demo)))
	f.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "SHADOWLENS_RUNTIME_DIR=" + f.runtimeDir}
	t.Cleanup(func() {
		if err := client.Stop(context.WithoutCancel(t.Context()), f.dir().Path); err != nil && !errors.Is(err, wire.ErrNotRunning) {
			t.Error(err)
		}
		if log, _ := os.ReadFile(wire.LogPath(f.dir().Path).OS()); strings.Contains(string(log), "DATA RACE") {
			t.Errorf("the daemon's log has:\n%s", log)
		}
	})
	return f
}

// newToolFixture is newFixture for a test that runs the checkers.
func newToolFixture(t *testing.T) *fixture {
	t.Helper()
	testenv.NeedsTools(t, "pyright", "ruff", "ps")
	return newFixture(t)
}

func (f *fixture) dir() wire.Dir { return wire.Dir{Path: fspath.FromOS(f.runtimeDir)} }

func (f *fixture) must(err error) {
	f.Helper()
	testenv.Must(f, err)
}

// A frontEnd is a client, and the environment that it sends with its requests.
type frontEnd struct {
	*client.Client

	environ []string
}

func binary(version string) string { return filepath.Join(os.Getenv(binariesVariable), version) }

// client is a front end of one version, with some variables changed.
func (f *fixture) client(version string, variables ...string) frontEnd {
	return f.clientWith(f.options(version, variables...))
}

func (f *fixture) options(version string, variables ...string) client.Options {
	return client.Options{
		Core: app.New().Core, Environ: slices.Concat(f.environ, variables), Log: zerolog.Nop(),
		Executable: binary(version), Build: wire.ThisBuild(version, binary(version)),
		OnNotice: func(notice string) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.notices = append(f.notices, notice)
		},
	}
}

func (f *fixture) clientWith(options client.Options) frontEnd {
	c := client.New(options)
	f.Cleanup(c.Close)
	return frontEnd{c, options.Environ}
}

func (f *fixture) expectOneNotice(part string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.notices) != 1 || !strings.Contains(f.notices[0], part) {
		f.Errorf("want one notice that says %q, got %q", part, f.notices)
	}
}

func (f *fixture) request(c frontEnd) api.Request {
	patch, err := os.ReadFile(filepath.Join(f.root, "breaking.patch"))
	f.must(err)
	return api.Request{
		Target: api.Target{Caller: api.NewCaller(fspath.FromOS(f.root), c.environ)},
		Author: api.Author{ID: "agent"}, Patch: new(string(patch)),
	}
}

// check validates the demo's breaking patch, and insists on the right answer.
func (f *fixture) check(c frontEnd) *api.Result {
	f.Helper()
	result, err := c.Validate(f.Context(), f.request(c), nil)
	f.must(err)
	if result.Effect == nil || len(result.Effect.Introduced) != 2 {
		f.Fatalf("want two findings, got %+v and %+v", result.Effect, result.Failure)
	}
	return result
}

// start has a client start the daemon, without a pyright.
func (f *fixture) start(c frontEnd) wire.Status {
	f.Helper()
	f.must(c.Dismiss(f.Context(), "none"))
	return f.status()
}

func (f *fixture) status() wire.Status {
	f.Helper()
	status, err := client.Query(f.Context(), f.dir().Path)
	f.must(err)
	return status
}

func (f *fixture) starts() int {
	log, err := os.ReadFile(wire.LogPath(f.dir().Path).OS())
	f.must(err)
	return strings.Count(string(log), "INF started")
}

func (f *fixture) proposal(author string) *api.Proposal {
	return &api.Proposal{ID: author + "'s", Author: api.Author{ID: author}, Root: fspath.FromOS(f.root), Made: time.Now()}
}

// watch returns a function that waits until the watcher has exactly these proposals.
func (f *fixture) watch(c frontEnd) func(ids ...string) api.State {
	states := wire.NewMailbox[api.State]()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if err := c.Watch(f.Context(), []fspath.Abs{fspath.FromOS(f.root)}, states.Put); !errors.Is(err, context.Canceled) {
			f.Errorf("the watch ended with %v", err)
		}
	})
	f.Cleanup(watcher.Wait)
	var last *api.State
	return func(ids ...string) api.State {
		f.Helper()
		for last == nil || !slices.Equal(wire.NewState(*last).Proposals, ids) {
			select {
			case state := <-states:
				last = &state
			case <-time.After(timeout):
				f.Fatalf("the watcher was never shown %q", ids)
			}
		}
		return *last
	}
}

// serve runs a daemon in this process. The channel is closed when it has ended.
func (f *fixture) serve(options server.Options) <-chan struct{} {
	options.Core = cmp.Or(options.Core, app.New().Core)
	options.Environ = slices.Concat(f.environ, options.Environ)
	options.Log = zerolog.Nop()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := server.Run(f.Context(), options); err != nil {
			f.Error(err)
		}
	}()
	f.Cleanup(func() {
		<-ended
		_ = os.Remove(filepath.Join(f.runtimeDir, wire.LifeLock)) // this process is not about to exit
	})
	f.await("the socket", func() bool {
		select {
		case <-ended:
			return true
		default:
			return f.dir().IsListening()
		}
	})
	return ended
}

func (f *fixture) await(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited in vain for %s", what)
		}
	}
}

// script writes an executable in a directory of its own.
func (f *fixture) script(name, body string) string {
	path := filepath.Join(f.TempDir(), name)
	f.must(os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o755))
	return path
}

// pathOf returns a PATH entry that holds only these programs.
func (f *fixture) pathOf(names ...string) string {
	dir := f.TempDir()
	for _, name := range names {
		f.must(os.Symlink(f.lookPath(name), filepath.Join(dir, name)))
	}
	return "PATH=" + dir
}

func (f *fixture) lookPath(name string) string {
	path, err := exec.LookPath(name)
	f.must(err)
	return path
}

func (f *fixture) pathAfter(dir string) string {
	return "PATH=" + dir + ":" + config.Lookup(f.environ, "PATH")
}

// gone also holds for a process that only waits to be reaped.
func gone(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) == 0 || strings.Contains(string(state), "Z")
}

func exists(path string) bool { return osutil.Exists(fspath.FromOS(path)) }
