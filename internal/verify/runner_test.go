package verify

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestAProfileStopsAtItsFirstFailure(t *testing.T) {
	s := newFixture(t, "cat", "echo a; echo '```' >&2; echo b; exit 3", "echo never")
	got := regexp.MustCompile(`\d+\.\ds`).ReplaceAllString(Report(s.verify(Request{})), "T")
	want := strings.Join([]string{
		"verify: FAILED — demo ✗", "Root: " + s.root, "", "## demo (2/3)", "- ✓ `cat` T",
		"- ✗ ```` echo a; echo '```' >&2; echo b; exit 3 ```` exit 3, T", "  ````", "  a", "  ```", "  b", "  ````",
		"- ⏭ `echo never` — skipped after failure",
	}, "\n")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if first := s.published[0]; first.Status != api.Running || first.Profiles[0].Commands[0].Status != api.Pending || s.last().Status != api.Failed {
		t.Errorf("published %+v first and %+v last", first, s.last())
	}
}

func TestAFailureIsListedEvenIfTheTailLacksIt(t *testing.T) {
	s := newFixture(t, `printf '\033[31mmain.c:2:5: error: bad password=hunter22\033[0m\n'; seq 99; false`)
	testenv.WriteFile(t, s.root+"/main.c", "\n\n")
	run := s.verify(Request{})
	command := run.Profiles[0].Commands[0]
	contains(t, Report(run), "  - `main.c:2:5`", "  ```\n  50\n", "[truncated 100 lines → "+command.Log+"]")
	if strings.Contains(Report(run)+read(command.Log), "hunter22") {
		t.Error("the password got through")
	}
	if info, err := os.Stat(command.Log); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is not private: %v, %v", info, err)
	}
}

func TestNoEndingLeavesAChildBehind(t *testing.T) {
	const child = `sleep 600 & echo $! >"$OUT/pid"; `
	gone := func(s *fixture) {
		await(t, "the child ends", func() bool {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(read(s.out+"/pid"))).Output()
			return len(state) == 0 || state[0] == 'Z'
		})
	}
	for command, want := range map[string]string{"true": "all passed", "kill -9 $$": " killed, "} {
		s := newFixture(t, child+command)
		contains(t, Report(s.verify(Request{})), want)
		gone(s)
	}

	s := newFixture(t)
	s.configure(500*time.Millisecond, child+"wait")
	contains(t, Report(s.verify(Request{})), " killed (timeout), ")
	gone(s)

	s = newFixture(t, child+"wait")
	s.verify(Request{Wait: new(time.Duration(0))})
	await(t, "the child starts", func() bool { return read(s.out+"/pid") != "" })
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := s.Verify(ctx, Request{Dir: s.root}, func(*api.Run) { cancel() }); !errors.Is(err, context.Canceled) || s.last().Status != api.Cancelled {
		t.Errorf("got %v, and published %s", err, s.last().Status)
	}
	gone(s)
}

// gate makes a command wait until the test lets it end.
const gate = `echo >>"$OUT/runs"; until [ -e "$OUT/open" ]; do sleep 0.01; done`

func TestALaterCallJoinsARunUnlessItsFilesWereEdited(t *testing.T) {
	for name, c := range map[string]struct {
		command, edited string
		joins           bool
	}{
		"nothing changes":              {"true", "", true},
		"the command leaves artefacts": {"echo >report.xml; echo x >.coverage", "", true},
		"it generates the same source": {"echo old >lib.py", "", true},
		"a source is edited":           {"true", "lib.py", false},
		"a source is added":            {"true", "pkg/new.go", false},
		"test data is edited":          {"true", "data.csv", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, c.command+"; "+gate)
			testenv.WriteFile(t, s.root+"/lib.py", "old\n")
			testenv.WriteFile(t, s.root+"/data.csv", "old\n")
			first := s.verify(Request{Wait: new(time.Duration(0))})
			contains(t, Report(first), "verify: RUNNING — demo …")
			await(t, "the command starts", func() bool { return read(s.out+"/runs") != "" })
			if c.edited != "" {
				testenv.WriteFile(t, s.root+"/"+c.edited, "edited\n")
			}
			second := s.verify(Request{Wait: new(time.Duration(0))})
			if joined := second.ID == first.ID; joined != c.joins {
				t.Errorf("joined: %v", joined)
			}
			testenv.WriteFile(t, s.out+"/open", "")
			last := s.verify(Request{})
			if now, _ := Fingerprint(t.Context(), s.root); last.ID != second.ID || last.Status != api.Passed || last.Fingerprint != now {
				t.Errorf("the run was not finished up to date: %+v", last)
			}
		})
	}
}

func TestAResultIsCollectedOnceAndOnlyWhileItHolds(t *testing.T) {
	for _, edit := range []bool{false, true} {
		s := newFixture(t, gate)
		first := s.verify(Request{Wait: new(time.Duration(0))})
		await(t, "the command starts", func() bool { return read(s.out+"/runs") != "" })
		testenv.WriteFile(t, s.out+"/open", "")
		await(t, "the run ends", func() bool { return s.last().Status == api.Passed })
		if edit {
			testenv.WriteFile(t, s.root+"/notes.txt", "")
		}
		if collected := s.verify(Request{}).ID == first.ID; collected == edit || s.verify(Request{}).ID == first.ID {
			t.Errorf("edited: %v, but collected: %v, or collected twice", edit, collected)
		}
	}
}

func TestARunInAReplicaSeesThePatchAndNamesRealPaths(t *testing.T) {
	s := newFixture(t, "touch artefact; cat value; pwd; false")
	testenv.WriteFile(t, s.root+"/sub/value", "old\n")
	testenv.WriteFile(t, s.root+"/.env", "")
	p := &api.Proposal{ID: "p1", Root: fspath.Abs(s.root), Changes: []patch.Change{
		{NewPath: "sub/marker", New: []byte("\n")},
		{OldPath: "sub/value", NewPath: "sub/value", Old: []byte("old\n"), New: []byte("new\n")},
	}}
	contains(t, Report(s.verify(Request{Dir: "sub", Proposal: p})), "\nShadow run", "`.env`", "  new\n  "+s.root+"/sub\n")
	if _, err := os.Stat(s.root + "/sub/artefact"); err == nil || read(s.root+"/sub/value") != "old\n" {
		t.Error("the real tree changed")
	}

	testenv.WriteFile(t, s.root+"/sub/value", "other\n")
	for want, req := range map[string]Request{
		"sub/value has changed": {Proposal: p},
		"is not in it":          {Dir: s.out, Proposal: p},
		"does not exist":        {Dir: s.root + "/absent"},
		"not a directory":       {Dir: s.root + "/marker"},
	} {
		if _, err := s.Verify(t.Context(), req, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAProfileFindsTheInstalledToolsAndAMissingCommandSaysWhereProfilesAre(t *testing.T) {
	s := newFixture(t, "installed-tool", "no-such-program")
	s.opts.Environ = append(s.opts.Environ, "SHADOWLENS_DATA_DIR="+s.out+"/data")
	testenv.WriteFile(t, s.out+"/data/bin/installed-tool", "#!/bin/sh\n")
	testenv.Must(t, os.Chmod(s.out+"/data/bin/installed-tool", 0o755))
	run := s.verify(Request{})
	if commands := run.Commands(); commands[0].Status != api.Passed || !commands[1].WasNotFound() {
		t.Errorf("the commands ended as %+v", commands)
	}
	contains(t, strings.Join(run.Notes, " "), s.out+"/verify.json")
}
