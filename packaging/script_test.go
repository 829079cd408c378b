package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/testenv"
)

// testVersion has every part that a version can have.
const testVersion = "1.2.4-0.20260102030405-0123456789ab+dirty"

// Each script starts with a copy of the demo project in $WORK/shop, an empty home, and the checkers but no shadowlens on PATH.
// The installers and Go are told to stay offline.
func TestEachWayToInstallWorksAsTheScriptsSay(t *testing.T) {
	programs := []string{"go", "git", "node", "npm", "npx", "pyright", "pyright-langserver", "ruff", "uv"}
	testenv.NeedsTools(t, programs...)
	installers := os.Getenv("INSTALLERS_BIN")
	if !filepath.IsAbs(installers) {
		t.Fatal("INSTALLERS_BIN names no directory with pipx and pre-commit in it; `make test` installs them and sets it")
	}
	source, err := filepath.Abs("..")
	testenv.Must(t, err)
	for _, program := range []string{"actionlint", "pip", "pipx", "pre-commit", "python3"} {
		programs = append(programs, filepath.Join(installers, program))
	}

	variables := buildPackages(t, source)
	variables["SOURCE"] = source
	variables["PATH"] = linkPrograms(t, programs) + ":/usr/bin:/bin"
	variables["GOCACHE"] = goCommand(t, source, "env", "GOCACHE")
	variables["GOMODCACHE"] = goCommand(t, source, "env", "GOMODCACHE")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for key, value := range variables {
				env.Setenv(key, value)
			}
			runtimeDir := filepath.Join(env.WorkDir, "run")
			env.Defer(func() { stopDaemon(t, runtimeDir) })
			env.Vars = append(env.Vars,
				"HOME="+filepath.Join(env.WorkDir, "home"), "SHADOWLENS_RUNTIME_DIR="+runtimeDir,
				"UV_OFFLINE=1", "PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1",
				"npm_config_offline=true", "npm_config_update_notifier=false", "GOPROXY=off",
				"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
			return errors.Join(
				os.Mkdir(env.Getenv("HOME"), 0o700),
				os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS(filepath.Join(source, "testdata/demo"))))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": testenv.ExpectStatus,
			"action": runAction,
			"venv": func(ts *testscript.TestScript, _ bool, args []string) {
				testenv.MakeVenv(t, ts.MkAbs(args[0]), args[1:]...)
			},
		},
	})
}

// buildPackages makes this machine's packages, and returns the variables that name them and the program that made them.
func buildPackages(t *testing.T, source string) map[string]string {
	t.Helper()
	stage := t.TempDir()
	dist := t.TempDir()
	packaging := filepath.Join(t.TempDir(), "packaging")
	goCommand(t, source, "build", "-trimpath", "-buildvcs=false", "-o", packaging, "./packaging")
	goCommand(t, source, "build", "-trimpath", "-buildvcs=false", "-o", stage, "-ldflags=-X main.version="+testVersion, "./cmd/shadowlens")
	for _, document := range []string{"LICENSE", "NOTICES.txt", "README.md"} {
		testenv.WriteFile(t, filepath.Join(stage, document), "The text of "+document+".\n")
	}
	host := runtime.GOOS + "/" + runtime.GOARCH
	output(t, exec.CommandContext(t.Context(), packaging, "-version", testVersion, "-platform", host, "-from", stage, "-to", dist))

	variables := map[string]string{"PACKAGING": packaging, "VERSION": testVersion}
	patterns := map[string]string{"WHEEL": "*.whl", "NPM_LAUNCHER": "shadowlens-1.*.tgz", "NPM_PROGRAM": "shadowlens-" + runtime.GOOS + "-*.tgz"}
	for variable, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(dist, pattern))
		if len(found) != 1 {
			t.Fatalf("%s matches %q: %v", pattern, found, err)
		}
		variables[variable] = found[0]
	}
	return variables
}

// goCommand builds without cgo, as `make build` does, so that Go's cache has the packages already.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, text)
	}
	return strings.TrimSpace(string(text))
}

// linkPrograms returns a directory with a link to each program.
func linkPrograms(t *testing.T, programs []string) string {
	t.Helper()
	dir := t.TempDir()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		testenv.Must(t, err, os.Symlink(path, filepath.Join(dir, filepath.Base(program))))
	}
	return dir
}

func stopDaemon(t *testing.T, runtimeDir string) {
	t.Helper()
	if err := client.Stop(context.WithoutCancel(t.Context()), fspath.FromOS(runtimeDir)); err != nil && !errors.Is(err, wire.ErrNotRunning) {
		t.Error(err)
	}
}
