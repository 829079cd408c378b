package client

import (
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
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
)

// survey describes each entry of the workspace that this process can reach.
func (f *fixture) survey() map[string]string {
	entries := map[string]string{}
	_ = filepath.Walk(f.root, func(path string, info fs.FileInfo, _ error) error {
		if info != nil {
			entries[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return nil
	})
	return entries
}

// expectNoTrace stops the daemon, and fails the test if a mirror is left or the workspace differs from its survey.
func (f *fixture) expectNoTrace(before map[string]string) {
	f.Helper()
	if status, err := Query(f.Context(), f.runtimeDir); err == nil {
		f.must(Stop(f.Context(), f.runtimeDir))
		for _, backend := range status.Backends {
			f.await("pyright's end", func() bool { return gone(backend.PID) })
		}
	}
	if left, _ := filepath.Glob(f.runtimeDir + "/scratch/*"); len(left) > 0 {
		f.Errorf("%q is left", left)
	}
	if !maps.Equal(before, f.survey()) {
		f.Error("the workspace has changed")
	}
}

// checkUnder checks the breaking patch from a shell. prefix comes before the command, and binds the daemon that this starts too.
func (f *fixture) checkUnder(prefix string) (reply reply.Report) {
	f.Helper()
	defer f.expectNoTrace(f.survey())
	check := exec.Command("/bin/sh", "-c", prefix+` "$0" check --json breaking.patch`, binary(newer))
	var stderr strings.Builder
	check.Dir, check.Env, check.Stderr = f.root, f.environ, &stderr
	output, err := check.Output()
	if json.Unmarshal(output, &reply) != nil || err == nil {
		f.Fatalf("want a report and a status that is no pass, got %v\n%s%s", err, output, &stderr)
	}
	return reply
}

func (f *fixture) expectUnchecked(reply reply.Report, cause string) {
	f.Helper()
	if reply.Impact != nil || !strings.Contains(reply.Summary.Detail, cause) {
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
	f := newFixture(t)
	f.expectUnchecked(f.checkUnder("ulimit -f 0;"), "file too large")
	f.must(os.WriteFile(f.root+"/large.py", []byte(strings.Repeat("# filler\n", 20_000)), 0o600))
	f.expectUnchecked(f.checkUnder("ulimit -f 64;"), "file too large")
}

func TestFiveThousandDirectoriesNeedFewDescriptors(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i := range 5000 {
		f.must(os.MkdirAll(fmt.Sprintf("%s/data/d%d/d%d", f.root, i/100, i), 0o700))
	}
	f.expectBreakage(f.checkUnder("ulimit -n 256;"))
}

func TestUnreadableFilesAreCountedAndFIFOsAndLoopsArePassedOver(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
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
	f := newFixture(t)
	foreign := "/"
	if os.Geteuid() == 0 {
		foreign = t.TempDir()
		f.must(os.Chown(foreign, 65534, 65534))
	}
	f.environ = append(f.environ, "SHADOWLENS_RUNTIME_DIR="+foreign)
	f.expectUnchecked(f.checkUnder(""), "belongs to another user")
	if exists(foreign+"/scratch") || exists(filepath.Join(foreign, logName)) {
		t.Error("the directory was written to")
	}
}

func TestADeletedRuntimeDirectoryEndsItsDaemonAndTheNextOneAnswers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	defer f.expectNoTrace(f.survey())
	c := f.client(newer)
	f.check(c)
	first := f.status()
	f.must(os.RemoveAll(f.runtimeDir))
	f.await("the end of the daemon and its pyright", func() bool { return gone(first.PID) && gone(first.Backends[0].PID) })
	f.check(c)
}

func TestAnEditorsFolderIsWarmedAgainAfterACrash(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	defer f.expectNoTrace(f.survey())
	editor := f.client(newer)
	f.watch(editor)()
	f.must(editor.Warm(t.Context(), api.Target{Caller: api.NewCaller(fspath.Abs(f.root), f.environ), Root: f.root}))
	first := f.status()
	f.must(syscall.Kill(first.PID, syscall.SIGKILL))
	f.await("a second daemon with a pyright", func() bool {
		status, err := Query(t.Context(), f.runtimeDir)
		return err == nil && status.PID != first.PID && len(status.Backends) == 1
	})
}

func TestAFolderThatKeepsKillingDaemonsIsNoLongerWarmed(t *testing.T) {
	c := &Client{warmings: map[string]*warming{"/a": {sent: time.Now()}}}
	for i := 1; i <= maxAttempts+1; i++ {
		if _, due := c.claimWarming(&link{}, "/a"); due != (i < maxAttempts) {
			t.Errorf("after %d losses, due is %t", i, due)
		}
	}
}

func TestATakeoverKeepsTheResultsOfVerifications(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	old := f.client(older)
	f.must(old.Publish(t.Context(), f.proposal("a")))
	for i, run := range []*api.Run{
		{ID: "tree", Status: api.Passed}, {ID: "patch", Status: api.Failed, Patched: true, ProposalID: "a's"}, {ID: "open", Status: api.Running},
	} {
		run.Root, run.Started = fspath.Abs(f.root), time.Unix(int64(i), 0)
		f.must(old.PublishRun(t.Context(), run))
	}
	c := f.client(newer)
	f.start(c)
	state := f.watch(c)("a's")
	if runs := state.Runs; f.starts() != 2 || len(runs) != 2 || runs[0].Status != api.Passed || runs[1].ProposalID != "a's" {
		t.Errorf("after %d starts, the runs are %+v", f.starts(), runs)
	}
}
