package lsp_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	wiring "shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/cli"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

const (
	lib       = "def total(price: int) -> int:\n    return price\n"
	libBroken = "def total(price: int, tax: int) -> int:\n    return price + tax\n"
	app       = "from lib import total\n\ntotal(1)\n"
	// call is the range of the call in app.
	call = "2:0-2:8"
)

type (
	files  = map[string]string
	object = lsptest.Object
)

// TestMain puts this test binary on PATH as shadowlens, so that `go test -race` watches the server too.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"shadowlens": func() {
			os.Exit(cli.Main(context.Background(), cli.ThisProcess(wiring.New().Core, wiring.New().Language, "1.2.3")))
		},
	})
}

// fixture is a workspace with a runtime directory, and so a daemon, of its own.
type fixture struct {
	t                *testing.T
	root, runtimeDir string
}

// newWorkspace makes a fixture that starts no process.
func newWorkspace(t *testing.T, content files) *fixture {
	t.Parallel()
	// The test's own directory can be too long a name for a socket.
	dir, err := os.MkdirTemp("", "lsp") //nolint:usetesting // see above
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	testenv.Must(t, err)
	s := &fixture{t, filepath.Join(dir, "shop"), filepath.Join(dir, "run")}
	testenv.Must(t, os.Mkdir(s.root, 0o755))
	s.write(content)
	return s
}

// newFixture makes a fixture for the real commands. The test fails if one of them reports a data race.
func newFixture(t *testing.T, content files) *fixture {
	testenv.NeedsTools(t, "pyright", "ruff")
	s := newWorkspace(t, content)
	t.Cleanup(func() {
		if out, err := s.command("daemon", "stop").CombinedOutput(); err != nil {
			t.Errorf("daemon stop: %v: %s", err, out)
		}
		reports, err := filepath.Glob(s.raceLog() + ".*")
		testenv.Must(t, err)
		for _, report := range reports {
			t.Error(s.read("../" + filepath.Base(report)))
		}
	})
	return s
}

// raceLog is the prefix of the race detector's reports. Each process adds its id.
func (s *fixture) raceLog() string { return s.path("../race") }

func newShop(t *testing.T) *fixture { return newFixture(t, files{"lib.py": lib, "app.py": app}) }

func (s *fixture) path(name string) string { return filepath.Join(s.root, name) }

func (s *fixture) write(content files) {
	for name, text := range content {
		testenv.WriteFile(s.t, s.path(name), text)
	}
}

// read gives "" for a file that is not there.
func (s *fixture) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

func (s *fixture) command(args ...string) *exec.Cmd {
	cmd := exec.Command("shadowlens", args...)
	cmd.Dir = s.root
	cmd.Env = append(os.Environ(), "SHADOWLENS_RUNTIME_DIR="+s.runtimeDir, "VERIFY_MCP_CONFIG="+s.profiles(),
		"SHADOWLENS_DATA_DIR="+s.path("../data"), "XDG_CACHE_HOME="+s.path("../cache"),
		"GORACE=atexit_sleep_ms=0 log_path="+s.raceLog())
	return cmd
}

// profiles is the path of the configuration of verify.
func (s *fixture) profiles() string { return filepath.Join(filepath.Dir(s.root), "verify.json") }

func (s *fixture) editor(can lsptest.Capabilities) *lsptest.Editor { return s.editorIn(can, s.root) }

func (s *fixture) editorIn(can lsptest.Capabilities, folders ...string) *lsptest.Editor {
	e := lsptest.Start(s.t, s.command("lsp", "--stdio"), can)
	e.Initialize(object{"processId": os.Getpid(), "workspaceFolders": lsptest.Folders(folders...)})
	return e
}

// diff gives the files this content.
func (s *fixture) diff(content files) string {
	var changes []patch.Change
	for name, text := range content {
		change := patch.Change{NewPath: fspath.Rel(name), New: []byte(text)}
		if old := s.read(name); old != "" {
			change.OldPath, change.Old = fspath.Rel(name), []byte(old)
		}
		changes = append(changes, change)
	}
	return patch.Diff(changes)
}

// propose checks a patch as an agent would.
func (s *fixture) propose(diff string, flags ...string) {
	s.t.Helper()
	cmd := s.command(append([]string{"check"}, flags...)...)
	cmd.Stdin = strings.NewReader(diff)
	if out, err := cmd.CombinedOutput(); err != nil && (cmd.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "does not fit")) {
		s.t.Fatalf("check: %v: %s", err, out)
	}
}

func (s *fixture) breakLib() { s.propose(s.diff(files{"lib.py": libBroken})) }

// proposeTo is propose, and waits until the editor's server has the new proposal in place of any earlier one.
func (s *fixture) proposeTo(e *lsptest.Editor, diff string, flags ...string) {
	s.t.Helper()
	var earlier shownState
	e.Call("shadowlens/state", nil, &earlier)
	s.propose(diff, flags...)
	awaitState(s.t, e, "the new proposal", func(now shownState) bool {
		return len(now.Proposals) > 0 && (len(earlier.Proposals) == 0 || now.Proposals[0].ID != earlier.Proposals[0].ID)
	})
}

// awaitRefresh waits until the editor has first been told that the proposals have changed.
func awaitRefresh(t *testing.T, e *lsptest.Editor) {
	t.Helper()
	e.Await("a lens refresh", func(seen lsptest.Seen) bool { return seen.Refreshes > 0 })
}

func latest(verb string) lsptest.Command { return lsptest.Command{Command: "shadowlens." + verb} }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
