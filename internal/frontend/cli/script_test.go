package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	wiring "shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"

	"github.com/rogpeppe/go-internal/testscript"

	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
)

const (
	scripts = "../../../testdata/cli"
	demo    = "../../../testdata/demo"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"shadowlens": func() {
			os.Exit(Main(context.Background(), ThisProcess(wiring.New().Core, wiring.New().Language, "1.2.3")))
		},
	})
}

// Each script starts with a copy of the demo project in $WORK/shop, and the real tools on PATH.
func TestCommandsBehaveAsTheScriptsSay(t *testing.T) {
	testenv.NeedsTools(t, "pyright", "ruff", "git", "pytest")
	testscript.Run(t, testscript.Params{
		Dir:                 scripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			runtimeDir := filepath.Join(env.WorkDir, "run")
			env.Defer(func() { stopDaemon(t, runtimeDir) })
			env.Setenv("SHADOWLENS_RUNTIME_DIR", runtimeDir)
			env.Setenv("SHADOWLENS_DATA_DIR", filepath.Join(env.WorkDir, "data"))
			env.Setenv("CHECKERS_BIN", filepath.Dir(testenv.Checker(t, "ty")))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS(demo))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": testenv.ExpectStatus, "linktools": linkTools,
			"venv": func(ts *testscript.TestScript, _ bool, args []string) {
				testenv.MakeVenv(t, ts.MkAbs(args[0]), args[1:]...)
			},
		},
	})
}

func stopDaemon(t *testing.T, runtimeDir string) {
	t.Helper()
	if err := client.Stop(context.WithoutCancel(t.Context()), fspath.FromOS(runtimeDir)); err != nil && !errors.Is(err, wire.ErrNotRunning) {
		t.Error(err)
	}
}

// linkTools is `linktools DIR PROGRAM...`: it links real programs into DIR, for a script that needs a PATH with only those.
func linkTools(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: linktools DIR PROGRAM...")
	}
	dir := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(dir, 0o755))
	for _, name := range args[1:] {
		path, err := exec.LookPath(name)
		ts.Check(err)
		ts.Check(os.Symlink(path, filepath.Join(dir, name)))
	}
}
