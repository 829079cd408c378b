package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestGitAppliesAPrintedProposal(t *testing.T) {
	testenv.NeedsTools(t, "git")
	edit := func(name fspath.Rel, before, after string) patch.Change {
		return patch.Change{OldPath: name, NewPath: name, Old: []byte(before), New: []byte(after)}
	}
	changes := []patch.Change{
		edit("crlf.txt", "a\r\nb\r\n", "a\r\nc\r\n"),
		edit("unended.txt", "a\nb", "a\nc"),
		edit("latin.txt", "caf\xe9\na\n", "caf\xe9\nb\n"),
		edit("an \"odd\" é name.txt", "a\n", "b\n"),
		edit("secret.txt", "password=hunter2hunter2\na\n", "password=hunter2hunter2\nb\n"),
		{NewPath: "new dir/made.txt", New: []byte("a\n"), NewExecutable: true},
		{NewPath: "empty file.txt"},
		{OldPath: "gone.txt", Old: []byte("a\n")},
		{OldPath: "from here.txt", NewPath: "to there.txt", Old: []byte("a\nb\n"), New: []byte("a\nc\n")},
		{OldPath: "run.txt", NewPath: "run.txt", Old: []byte("a\n"), New: []byte("a\n"), NewExecutable: true},
	}
	runtimeDir := t.TempDir()
	defer stopDaemon(t, runtimeDir)
	run := func(dir fspath.Abs, input string, args ...string) (stdout, stderr string, status int) {
		var out, complaints strings.Builder
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir.OS()
		cmd.Env = append(os.Environ(), "SHADOWLENS_RUNTIME_DIR="+runtimeDir)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &complaints
		_ = cmd.Run() // the status tells
		return out.String(), complaints.String(), cmd.ProcessState.ExitCode()
	}

	for _, test := range []struct {
		inRepository bool
		applyIn      string
	}{{true, "."}, {true, "api"}, {false, "api"}} {
		top := fspath.FromOS(testenv.TempDir(t))
		root := top.Child("api")
		for _, c := range changes {
			if c.OldPath != "" {
				testenv.WriteFile(t, root.Join(c.OldPath).OS(), string(c.Old))
			}
		}
		if test.inRepository {
			run(top, "", "git", "init", "-q")
		}
		checked, _, _ := run(root, patch.Diff(changes), "shadowlens", "check", "--json")
		var report reply.Report
		if json.Unmarshal([]byte(checked), &report) != nil || report.Impact == nil {
			t.Fatalf("check printed %s", checked)
		}
		id := *report.Impact.ProposalID
		if _, warning, _ := run(top.Dir(), "", "shadowlens", "proposal", id); !strings.Contains(warning, "run git apply in") {
			t.Errorf("outside the project, the warning is %q", warning)
		}

		diff, warning, status := run(top.Resolve(test.applyIn), "", "shadowlens", "proposal", id)
		if _, complaint, applied := run(top.Resolve(test.applyIn), diff, "git", "apply"); status+applied != 0 || warning != "" {
			t.Fatalf("%+v: %s%s\n%s", test, warning, complaint, diff)
		}
		for _, c := range changes {
			if c.OldPath != "" && c.OldPath != c.NewPath && osutil.Exists(root.Join(c.OldPath)) {
				t.Errorf("%+v: %s is still there", test, c.OldPath)
			}
			content, mode, err := osutil.ReadNoFollow(root.Join(c.Path()), 1000)
			if c.NewPath != "" && (err != nil || string(content) != string(c.New) || osutil.IsExecutable(mode) != c.NewExecutable) {
				t.Errorf("%+v: %s holds %q, with mode %v: %v", test, c.NewPath, content, mode, err)
			}
		}
	}
	if diff, complaint, status := run(fspath.Top, "", "shadowlens", "proposal", "nonsense"); diff != "" || status != exitRefused {
		t.Errorf("an unknown proposal gave %q, %q and status %d", diff, complaint, status)
	}
}
