package lsp_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

// top is the range of a set-up problem's mark.
const top = "0:0-0:0"

// editorWith starts a server that has a home of its own, and more variables.
func (s *fixture) editorWith(variables ...string) *lsptest.Editor {
	cmd := s.command("lsp")
	cmd.Env = append(append(cmd.Env, s.ownHome()...), variables...)
	e := lsptest.Start(s.t, cmd, lsptest.Plain())
	e.Initialize(object{"workspaceFolders": lsptest.Folders(s.root)})
	return e
}

func (s *fixture) ownHome() []string {
	return []string{"HOME=" + s.path("../home"), "XDG_CONFIG_HOME=" + s.path("../home/.config"), "SHADOWLENS_DATA_DIR=" + s.path("../data")}
}

func awaitProblem(t *testing.T, e *lsptest.Editor, part string) shownState {
	t.Helper()
	return awaitState(t, e, "one problem with "+part, func(shown shownState) bool {
		return len(shown.Problems) == 1 && strings.Contains(shown.Problems[0].Message, part)
	})
}

func TestASpoiltConfigurationShowsUntilItIsMended(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": "[project\n", "lib.py": lib})
	e := s.editorWith()
	shown := awaitProblem(t, e, "pyproject.toml is not valid TOML")
	equal(t, "the status", shown.Status.Level+": "+shown.Status.Text, "broken: cannot check")
	equal(t, "the action", shown.Problems[0].Action+" "+shown.Problems[0].URI, "openFile "+lsptest.URI(s.path("pyproject.toml")))
	contains(t, e.AwaitMarks(s.path("pyproject.toml"), top)[0].Message, "Correct pyproject.toml")

	s.write(files{"pyproject.toml": "", "pyrightconfig.json": "{"})
	e.AwaitMarks(s.path("pyrightconfig.json"), top)
	e.AwaitMarks(s.path("pyproject.toml"))

	s.write(files{"pyproject.toml": "[tool.mypy]\n", "pyrightconfig.json": "{}"})
	shown = awaitProblem(t, e, "mypy does not run")
	contains(t, shown.Problems[0].Remedy, "shadowlens trust")
	equal(t, "the level while the other checkers run", shown.Status.Level, "unchecked")

	s.write(files{"pyproject.toml": ""})
	var health any
	e.Call("shadowlens/health", nil, &health)
	e.Call("shadowlens/state", nil, &shown)
	equal(t, "the level right after a look", shown.Status.Level, "idle")
}

func TestAMissingCheckerShowsInAPythonFolderUntilItIsInstalled(t *testing.T) {
	s := newFixture(t, files{"main.go": "package main\n"})
	pyright, err := exec.LookPath("pyright")
	testenv.Must(t, err)
	ruff, err := exec.LookPath("ruff")
	testenv.Must(t, err)
	node, err := exec.LookPath("node")
	testenv.Must(t, err)
	testenv.Must(t, os.MkdirAll(s.path("../bin"), 0o755))
	testenv.Must(t, os.Symlink(node, s.path("../bin/node")))
	e := s.editorWith("PATH=" + s.path("../bin"))
	var health any
	var shown shownState
	e.Call("shadowlens/health", nil, &health)
	e.Call("shadowlens/state", nil, &shown)
	equal(t, "the problems of a folder without Python", len(shown.Problems), 0)

	s.write(files{"lib.py": lib})
	e.Open(s.path("lib.py"), lib)
	equal(t, "the action", awaitProblem(t, e, "pyright, ruff could not be found").Problems[0].Action, "installTools")
	contains(t, e.AwaitMarks(s.path("lib.py"), top)[0].Message, "shadowlens tools install")

	testenv.Must(t, os.MkdirAll(s.path("../data/bin"), 0o755))
	testenv.Must(t, os.Symlink(pyright, s.path("../data/bin/pyright")))
	testenv.Must(t, os.Symlink(ruff, s.path("../data/bin/ruff")))
	e.AwaitMarks(s.path("lib.py"))
}

func TestWorkingWithoutTheDaemonIsAProblem(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": "", "lib.py": lib, "../file": ""})
	e := s.editorWith("SHADOWLENS_RUNTIME_DIR=" + s.path("../file/run"))
	contains(t, e.Message(), "without the daemon")
	equal(t, "the level", awaitProblem(t, e, "without the daemon").Status.Level, "broken")
}

func TestANewcomerSeesTrustAgentsAndASample(t *testing.T) {
	s := newShop(t)
	e := s.editorWith()
	health := func() string {
		var reply struct {
			Folders []struct {
				Trusted bool
				Agents  []string
			}
		}
		e.Call("shadowlens/health", nil, &reply)
		return fmt.Sprint(reply.Folders)
	}
	equal(t, "the health at first", health(), "[{false []}]")
	for _, args := range [][]string{{"trust", "--yes"}, {"init", "codex"}} {
		cmd := s.command(args...)
		cmd.Env = append(cmd.Env, s.ownHome()...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v: %s", args, err, out)
		}
	}
	equal(t, "the health after the set-up", health(), "[{true [codex]}]")

	equal(t, "the sample", e.Execute(latest("trySample")), "")
	shown := awaitState(t, e, "the sample", func(shown shownState) bool { return len(shown.Proposals) == 1 })
	equal(t, "its author and level", shown.Proposals[0].Author+" "+shown.Proposals[0].Level, "sample failed")
	e.AwaitMarks(s.path("app.py"), "0:16-0:21")
	equal(t, "lib.py", s.read("lib.py"), lib)
}
