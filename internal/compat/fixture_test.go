package compat

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"shadowlens/internal/app"
	"shadowlens/internal/frontend/cli"
	"shadowlens/internal/testenv"
)

var release = flag.String("release", "", "record testdata from this checkout of the first release, which has bin/shadowlens")

// failingProfile is a configuration of verify whose second command fails with a place in the demo.
const failingProfile = `{"timeoutMs": 60000, "profiles": {"own": {"markers": ["pyproject.toml"],
	"commands": ["true", "echo 'src/shop/catalog.py:1:1: F401 unused'; exit 1", "true"]}}}`

// An object is a JSON object that a test sends.
type object = map[string]any

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"shadowlens": func() {
			parts := app.New()
			os.Exit(cli.Main(context.Background(), cli.ThisProcess(parts.Core, parts.Language, "1.2.3")))
		},
	})
}

// A fixture is a copy of the demo project, with a home and a runtime directory of its own, and the facts that a test has noted.
type fixture struct {
	*testing.T

	// program is the one under test, and source its checkout.
	program, source string
	// dir holds root, runtimeDir and the home directory.
	dir, root, runtimeDir string
	environ               []string
	facts                 map[string]bool
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, program: "shadowlens", source: "../..", dir: testenv.TempDir(t), facts: map[string]bool{}}
	if *release != "" {
		f.source = *release
		f.program = filepath.Join(*release, "bin", "shadowlens")
	}
	f.root = f.path("shop")
	f.runtimeDir = f.path("run")
	f.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.path("home"), "SHADOWLENS_RUNTIME_DIR=" + f.runtimeDir, "GORACE=atexit_sleep_ms=0",
	}
	f.must(os.CopyFS(f.root, os.DirFS("../../testdata/demo")))
	f.writeVerifySettings(failingProfile)
	t.Cleanup(func() { f.expectStatus(0, "daemon", "stop") })
	return f
}

// newToolFixture is newFixture for a test that runs the checkers.
func newToolFixture(t *testing.T) *fixture {
	t.Helper()
	testenv.NeedsTools(t, "pyright", "ruff", "uv")
	return newFixture(t)
}

// skipIfRecording marks a test of what only today's program does.
func skipIfRecording(t *testing.T) {
	t.Helper()
	if *release != "" {
		t.Skip("this test records nothing")
	}
}

func (f *fixture) must(errs ...error) {
	f.Helper()
	testenv.Must(f, errs...)
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) read(path string) string {
	f.Helper()
	content, err := os.ReadFile(path)
	f.must(err)
	return string(content)
}

func (f *fixture) write(name, content string) { testenv.WriteFile(f, f.path(name), content) }

func (f *fixture) verifySettingsPath() string { return f.path("home/.config/verify-mcp.json") }

func (f *fixture) writeVerifySettings(content string) {
	testenv.WriteFile(f, f.verifySettingsPath(), content)
}

// command returns a call of the program in the project. As in a shell, variables may come before the arguments.
func (f *fixture) command(words ...string) *exec.Cmd {
	cmd := exec.Command(f.program)
	cmd.Dir = f.root
	cmd.Env = append(cmd.Env, f.environ...)
	for _, word := range words {
		if len(cmd.Args) == 1 && strings.Contains(word, "=") {
			cmd.Env = append(cmd.Env, word)
		} else {
			cmd.Args = append(cmd.Args, word)
		}
	}
	return cmd
}

// run returns the program's standard output and its exit status.
func (f *fixture) run(words ...string) (stdout []byte, status int) {
	f.Helper()
	stdout, err := f.command(words...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		if len(failure.Stderr) > 0 {
			f.Logf("%q says %q", words, failure.Stderr)
		}
		return stdout, failure.ExitCode()
	}
	f.must(err)
	return stdout, 0
}

func (f *fixture) expectStatus(want int, words ...string) (stdout []byte) {
	f.Helper()
	stdout, status := f.run(words...)
	if status != want {
		f.Fatalf("%q exits with %d, want %d:\n%s", words, status, want, stdout)
	}
	return stdout
}

func (f *fixture) expectText(text []byte, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			f.Errorf("want %s in:\n%s", part, text)
		}
	}
}
