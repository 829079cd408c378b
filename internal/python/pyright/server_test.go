package pyright

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check/lspdriver"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
)

const timeout = 2 * time.Minute

func tool(t *testing.T, name string) proc.Command {
	t.Helper()
	testenv.NeedsTools(t, name)
	path, err := exec.LookPath(name)
	testenv.Must(t, err)
	return proc.Command{Path: path, Env: []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=de_DE.UTF-8"}}
}

func newProject(t *testing.T, config string) target {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err, os.WriteFile(root+"/pyrightconfig.json", []byte(config), 0o600))
	return target{root: fspath.Abs(root), interpreter: fspath.Abs(tool(t, "python3").Path), tempDir: fspath.Abs(t.TempDir())}
}

func TestTheServerFindsWhatTheCommandLineFinds(t *testing.T) {
	project := newProject(t, "{}")
	sources := map[string]string{}
	save := func(name, source string) {
		sources[name] = source
		testenv.Must(t, os.WriteFile(string(project.root.Child(name)), []byte(source), 0o600))
	}
	save("lib.py", "import os\ndef f(x: int): ...\n") // an editor would get hints for the unused names
	save("app.py", "from lib import f\nf('')\n1 == 2\nreveal_type(f)\nimport later\n")
	save("odd é#.py", "\uFEFFx = '😀', missing\r\n")
	server, err := startServer(tool(t, "pyright-langserver"), project, timeout, zerolog.Nop())
	testenv.Must(t, err)
	defer server.Stop()

	expect := func(want ...string) {
		t.Helper()
		if count, err := server.await(t.Context()); err != nil || count != len(sources) {
			t.Fatalf("found %d of %d files: %v", count, len(sources), err)
		}
		byFile, _, err := runCommandLine(t.Context(), tool(t, "pyright"), project, len(sources), timeout)
		testenv.Must(t, err)
		var got []string
		for name, source := range sources {
			restate := func(diagnostics []lspdriver.Diagnostic) []finding.Finding {
				return slices.SortedFunc(slices.Values(lspdriver.Findings(diagnostics, "pyright", fspath.Rel(name), source)), finding.ByPosition)
			}
			diagnostics, err := server.Diagnose(t.Context(), project.root.Child(name))
			testenv.Must(t, err)
			if diff := cmp.Diff(restate(byFile[project.root.Child(name).OS()]), restate(diagnostics)); diff != "" {
				t.Errorf("%s (-command line +server):\n%s", name, diff)
			}
			for _, f := range restate(diagnostics) {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d:%d %s %s", name, f.Range.StartLine, f.Range.StartColumn, f.Severity, f.Code)))
			}
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	const warning, info, odd = "app.py:3:1 warning reportUnusedExpression", "app.py:4:13 info", "odd é#.py:1:10 error reportUndefinedVariable"
	const unresolved = "app.py:5:8 error reportMissingImports"
	expect("app.py:2:3 error reportArgumentType", warning, info, unresolved, odd)

	save("lib.py", "def f(x: str): ...\n")
	testenv.Must(t, server.Sync(project.root+"/lib.py", sources["lib.py"]), server.Sync(project.root+"/app.py", sources["app.py"]))
	expect(warning, info, unresolved, odd)

	save("later.py", "")
	save("lib.py", "def f(): ...\n")
	testenv.Must(t, server.CloseFile(project.root+"/lib.py"), server.reload())
	expect("app.py:2:3 error reportCallIssue", warning, info, odd)

	server.Stop()
	if _, err := server.Diagnose(t.Context(), project.root+"/app.py"); err == nil || server.Alive() {
		t.Errorf("a stopped server: alive=%t, error %v", server.Alive(), err)
	}
}

func TestACommandLineThatCannotCheckIsAnErrorAndNotACleanResult(t *testing.T) {
	_, record, err := runCommandLine(t.Context(), tool(t, "pyright"), newProject(t, "{broken"), 0, timeout)
	if err == nil || !strings.Contains(err.Error(), "status 3") || !record.Failed {
		t.Errorf("got %v, with the record %+v", err, record)
	}
}

func TestACommandLineThatMissesFilesIsAnError(t *testing.T) {
	_, _, err := runCommandLine(t.Context(), tool(t, "pyright"), newProject(t, "{}"), 3, timeout)
	if err == nil || !strings.Contains(err.Error(), "found 0 source files where 3 were expected") {
		t.Errorf("got %v", err)
	}
}
