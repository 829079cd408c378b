package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/mcp/reply"
)

const (
	demo = "../../testdata/demo"
	// binariesVariable tells the tests where TestMain has built the two versions.
	binariesVariable = "DAEMON_TEST_BINARIES"
	older, newer     = "1.9.0", "1.10.0"
	// patience only bounds a test that would otherwise hang.
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "shadowlens-binaries-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	for _, version := range []string{older, newer} {
		build := exec.Command("go", "build", "-ldflags=-s -X main.version="+version, "-o", filepath.Join(dir, version), "../../cmd/shadowlens")
		if output, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v\n%s", err, output))
		}
	}
	if err := os.Setenv(binariesVariable, dir); err != nil {
		panic(err)
	}
	m.Run()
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
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, root: filepath.Join(dir, "shop"), runtimeDir: filepath.Join(dir, "run")}
	f.must(err)
	f.must(os.CopyFS(f.root, os.DirFS(demo)))
	f.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "SHADOWLENS_RUNTIME_DIR=" + f.runtimeDir}
	t.Cleanup(func() {
		if err := Stop(context.WithoutCancel(t.Context()), f.runtimeDir); err != nil && !errors.Is(err, ErrNotRunning) {
			t.Error(err)
		}
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func binary(version string) string { return filepath.Join(os.Getenv(binariesVariable), version) }

// client is a front end of one version, with some variables changed.
func (f *fixture) client(version string, variables ...string) *Client {
	c := NewClient(ClientOptions{
		Environ: slices.Concat(f.environ, variables), Executable: binary(version), Build: ThisBuild(version, binary(version)), Log: zerolog.Nop(),
		OnNotice: func(notice string) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.notices = append(f.notices, notice)
		},
	})
	f.Cleanup(c.Close)
	return c
}

func (f *fixture) expectOneNotice(part string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.notices) != 1 || !strings.Contains(f.notices[0], part) {
		f.Errorf("want one notice that says %q, got %q", part, f.notices)
	}
}

func (f *fixture) request(c *Client) api.Request {
	patch, err := os.ReadFile(filepath.Join(f.root, "breaking.patch"))
	f.must(err)
	return api.Request{
		Target: api.Target{Caller: api.NewCaller(fspath.Abs(f.root), c.options.Environ)},
		Author: api.Author{ID: "agent"}, Patch: new(string(patch)),
	}
}

// check validates the demo's breaking patch, and insists on the right answer.
func (f *fixture) check(c *Client) *reply.Report {
	f.Helper()
	result, err := c.Validate(f.Context(), f.request(c), nil)
	f.must(err)
	if impact := result.Report.Impact; impact == nil || impact.IntroducedCount != 2 {
		f.Fatalf("want two findings, got %s", result.Report.JSON())
	}
	return result.Report
}

// start has a client start the daemon, without a pyright.
func (f *fixture) start(c *Client) Status {
	f.Helper()
	f.must(c.Dismiss(f.Context(), "none"))
	return f.status()
}

func (f *fixture) status() Status {
	f.Helper()
	status, err := Query(f.Context(), f.runtimeDir)
	f.must(err)
	return status
}

func (f *fixture) starts() int {
	log, err := os.ReadFile(LogPath(f.runtimeDir))
	f.must(err)
	return strings.Count(string(log), "INF started")
}

func (f *fixture) proposal(author string) *api.Proposal {
	return &api.Proposal{ID: author + "'s", Author: api.Author{ID: author}, Root: fspath.Abs(f.root), Made: time.Now()}
}

// watch returns a function that waits until the watcher has exactly these proposals.
func (f *fixture) watch(c *Client) func(ids ...string) api.State {
	states := newMailbox[api.State]()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if err := c.Watch(f.Context(), []string{f.root}, states.put); !errors.Is(err, context.Canceled) {
			f.Errorf("the watch ended with %v", err)
		}
	})
	f.Cleanup(watcher.Wait)
	var last *api.State
	return func(ids ...string) api.State {
		f.Helper()
		for last == nil || !slices.Equal(packState(*last).Proposals, ids) {
			select {
			case state := <-states:
				last = &state
			case <-time.After(patience):
				f.Fatalf("the watcher was never shown %q", ids)
			}
		}
		return *last
	}
}

// serve runs a daemon in this process. The channel is closed when it has ended.
func (f *fixture) serve(options ServerOptions) <-chan struct{} {
	options.Environ, options.Log = f.environ, zerolog.Nop()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := Run(f.Context(), options); err != nil {
			f.Error(err)
		}
	}()
	f.Cleanup(func() {
		<-ended
		_ = os.Remove(filepath.Join(f.runtimeDir, lifeLockName)) // this process is not about to exit
	})
	f.await("the socket", func() bool {
		select {
		case <-ended:
			return true
		default:
			return place(f.runtimeDir).answers()
		}
	})
	return ended
}

func (f *fixture) await(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
