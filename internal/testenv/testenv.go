// Package testenv holds the helpers that the tests of several packages share.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Must ends the test if any of the errors is not nil.
func Must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

// TempDir returns a temporary directory by its real path. On macOS the usual one lies behind a symlink.
func TempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	Must(tb, err)
	return dir
}

// WriteFile writes a file, and the directories above it.
func WriteFile(tb testing.TB, path, content string) {
	tb.Helper()
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(tb, os.WriteFile(path, []byte(content), 0o644))
}

// SkipIfShort keeps a slow test out of the fast tier.
func SkipIfShort(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("-short leaves out slow tests and those that need outside tools")
	}
}

// NeedsTools marks a test that runs outside programs.
// The fast tier skips it, and any other run fails if one of the programs is not on PATH.
func NeedsTools(tb testing.TB, programs ...string) {
	tb.Helper()
	SkipIfShort(tb)
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			tb.Fatalf("%v; `make test` installs the tools and puts them on PATH", err)
		}
	}
}
