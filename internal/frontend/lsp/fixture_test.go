package lsp_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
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

	binaryVariable = "SHADOWLENS_TEST_BINARY"
)

type (
	files  = map[string]string
	object = lsptest.Object
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "shadowlens-bin")
	if err == nil {
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-o", dir, "shadowlens/cmd/shadowlens")
		build.Stderr = os.Stderr
		err = errors.Join(build.Run(), os.Setenv(binaryVariable, filepath.Join(dir, "shadowlens")))
	}
	if err != nil {
		panic(fmt.Errorf("build shadowlens: %w", err))
	}
	m.Run()
}

// site is a workspace with a runtime directory, and so a daemon, of its own.
type site struct {
	t         *testing.T
	root, run string
}

func newSite(t *testing.T, content files) *site {
	testenv.NeedsTools(t, "pyright", "ruff")
	t.Parallel()
	// The test's own directory can be too long a name for a socket.
	dir, err := os.MkdirTemp("", "lsp") //nolint:usetesting // see above
	testenv.Must(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	testenv.Must(t, err)
	s := &site{t, filepath.Join(dir, "shop"), filepath.Join(dir, "run")}
	testenv.Must(t, os.Mkdir(s.root, 0o755))
	s.write(content)
	t.Cleanup(func() {
		if out, err := s.command("daemon", "stop").CombinedOutput(); err != nil {
			t.Errorf("daemon stop: %v: %s", err, out)
		}
		os.RemoveAll(dir)
	})
	return s
}

func newShop(t *testing.T) *site { return newSite(t, files{"lib.py": lib, "app.py": app}) }

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func (s *site) write(content files) {
	for name, text := range content {
		testenv.Must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
		testenv.Must(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
	}
}

// read gives "" for a file that is not there.
func (s *site) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv(binaryVariable), args...)
	cmd.Dir, cmd.Env = s.root, append(os.Environ(), "SHADOWLENS_RUNTIME_DIR="+s.run, "VERIFY_MCP_CONFIG="+s.profiles())
	return cmd
}

// profiles is the path of the configuration of verify.
func (s *site) profiles() string { return filepath.Join(filepath.Dir(s.root), "verify.json") }

func (s *site) editor(can lsptest.Capabilities) *lsptest.Editor { return s.editorIn(can, s.root) }

func (s *site) editorIn(can lsptest.Capabilities, folders ...string) *lsptest.Editor {
	e := lsptest.Start(s.t, s.command("lsp", "--stdio"), can)
	e.Initialize(object{"processId": os.Getpid(), "workspaceFolders": lsptest.Folders(folders...)})
	return e
}

// diff gives the files this content.
func (s *site) diff(content files) string {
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
func (s *site) propose(diff string, flags ...string) {
	s.t.Helper()
	cmd := s.command(append([]string{"check"}, flags...)...)
	cmd.Stdin = strings.NewReader(diff)
	if out, err := cmd.CombinedOutput(); err != nil && (cmd.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "does not fit")) {
		s.t.Fatalf("check: %v: %s", err, out)
	}
}

func (s *site) breakLib() { s.propose(s.diff(files{"lib.py": libBroken})) }

// awaitRefresh waits until the editor has been told n times that the proposals have changed.
func awaitRefresh(t *testing.T, e *lsptest.Editor, n int) {
	t.Helper()
	e.Await("a lens refresh", func(seen lsptest.Seen) bool { return seen.Refreshes >= n })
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
