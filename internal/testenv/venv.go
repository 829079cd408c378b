package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Checker returns the path of a program that projects have in their own environments, such as mypy.
// The fast tier skips the test, and any other run fails if the program is missing.
func Checker(tb testing.TB, name string) string {
	tb.Helper()
	SkipIfShort(tb)
	path := filepath.Join(os.Getenv("CHECKERS_BIN"), name)
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		tb.Fatalf("CHECKERS_BIN names no directory with %s in it; `make test` installs the checkers and sets it", name)
	}
	return path
}

// MakeVenv makes a virtual environment of Python 3.12 that has the named checkers, and sees the packages installed with them.
// Its own lib/python3.12/site-packages is empty.
func MakeVenv(tb testing.TB, dir string, programs ...string) {
	tb.Helper()
	base := Checker(tb, "python")
	python := filepath.Join(dir, "bin/python")
	WriteFile(tb, filepath.Join(dir, "pyvenv.cfg"),
		fmt.Sprintf("home = %s\ninclude-system-site-packages = true\nversion = 3.12.0\n", filepath.Dir(base)))
	Must(tb, os.MkdirAll(filepath.Join(dir, "lib/python3.12/site-packages"), 0o755), os.MkdirAll(filepath.Dir(python), 0o755))
	Must(tb, os.Symlink(base, python), os.Symlink("python", python+"3"))
	for _, name := range programs {
		installProgram(tb, Checker(tb, name), filepath.Join(dir, "bin", name), python)
	}
}

// installProgram links a compiled program, and gives a script the environment's interpreter, as pip would.
func installProgram(tb testing.TB, from, to, python string) {
	tb.Helper()
	content, err := os.ReadFile(from)
	Must(tb, err)
	if !bytes.HasPrefix(content, []byte("#!")) {
		Must(tb, os.Symlink(from, to))
		return
	}
	_, body, _ := bytes.Cut(content, []byte("\n"))
	Must(tb, osutil.WriteExecutable(fspath.FromOS(to), fmt.Appendf(nil, "#!%s\n%s", python, body)))
}

// MakeRunnerVenv makes a virtual environment that sees the test runners which a variable names:
// RUNNERS_BIN for Python 3.12 with pytest, its plugins and Django, or OLD_RUNNERS_BIN for Python 3.9 with pytest.
func MakeRunnerVenv(tb testing.TB, dir, variable string) {
	tb.Helper()
	SkipIfShort(tb)
	python := filepath.Join(os.Getenv(variable), "python")
	if output, err := exec.Command(python, "-m", "venv", "--without-pip", "--system-site-packages", dir).CombinedOutput(); err != nil {
		tb.Fatalf("%s names no directory with Python in it; `make test` installs the runners and sets it: %v %s", variable, err, output)
	}
}
