package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/testenv"
)

// editedSettings has a byte order mark, keys that mean nothing, and profiles out of alphabetical order.
const editedSettings = "\uFEFF" + `{"note": "mine", "timeoutMs": 6e4, "profiles": {
	"python": {"markers": ["pyproject.toml"], "commands": ["uv run mypy", "uv build"], "note": 1},
	"absent": {"markers": ["absent"], "commands": ["go absent"]},
	"go": {"markers": ["absent", "go.mod"], "commands": ["go generate"]}}}`

func TestVerifysSettingsRunTheSameCommandsAndStayAsTheyAre(t *testing.T) {
	f := newFixture(t)
	for _, marker := range []string{"go.mod", "uv.lock", "package.json", "Cargo.toml", "pom.xml"} {
		f.write("shop/"+marker, "")
	}
	// What matters is which commands run, so these programs only say how they were called.
	for _, program := range []string{"go", "uv", "npm", "cargo", "mvn"} {
		f.write("bin/"+program, "#!/bin/sh\necho "+program+` "$@" >>"$CALLS"`+"\n")
		f.must(os.Chmod(f.path("bin/"+program), 0o700))
	}
	verify := func(name string) {
		f.expectStatus(0, "PATH="+f.path("bin"), "CALLS="+f.path(name), "verify", "--no-daemon")
		// The plugin only listens to pytest.
		calls := strings.NewReplacer(" -p "+recorder.PytestPlugin, "", "\n", "; ").Replace(strings.TrimSpace(f.read(f.path(name))))
		f.note("the %s file runs: %s", name, calls)
	}

	f.must(os.Remove(f.verifySettingsPath()))
	verify("missing")
	f.record("verify-mcp.json", f.read(f.verifySettingsPath()))
	for name, content := range map[string]string{"seeded": f.recording("verify-mcp.json"), "edited": editedSettings} {
		f.writeVerifySettings(content)
		verify(name)
		if after := f.read(f.verifySettingsPath()); after != content {
			t.Errorf("the %s file became:\n%s", name, after)
		}
	}
	f.expectRecorded("verify.txt")
}

// The runner is detected only while the python profile is the one that was seeded, so a new default must not disown the old one.
func TestTheSeededPythonProfileGivesWayToTheProjectsRunner(t *testing.T) {
	skipIfRecording(t)
	testenv.NeedsTools(t, "python3")
	f := newFixture(t)
	f.writeVerifySettings(f.recording("verify-mcp.json"))
	f.write("shop/pyproject.toml", "")
	f.write("shop/test_sum.py", "import unittest\n\nclass Sum(unittest.TestCase):\n    def test_sum(self) -> None:\n        assert 1 + 1 == 3\n")
	f.expectText(f.expectStatus(1, "verify", "--no-daemon"), "test_sum")
}

// Package agentconfig tests that these files can be upgraded and removed.
func TestTheFilesFromInitAreKnownAndStayAsTheyAre(t *testing.T) {
	const path = "../frontend/cli/agentconfig/testdata/released.txtar"
	f := newToolFixture(t)
	clients := []string{"claude", "codex", "cursor", "gemini", "vscode"}
	archive, err := txtar.ParseFile(path)
	f.must(err)
	if *release != "" {
		for _, client := range clients {
			f.expectStatus(0, "init", client)
		}
	} else {
		f.must(txtar.Write(archive, f.root))
		if rows := f.expectStatus(0, "doctor", "--no-daemon"); bytes.Count(rows, []byte("registered in this project")) != len(clients) {
			t.Errorf("want a row for each of %q, got:\n%s", clients, rows)
		}
	}
	for _, file := range archive.Files {
		if got := f.read(filepath.Join(f.root, file.Name)); got != string(file.Data) {
			t.Errorf("%s differs from its copy in %s:\n%s", file.Name, path, got)
		}
	}
}
