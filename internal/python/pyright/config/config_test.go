package config_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

// files is a tree in memory with its workspace at /top/ws.
type files map[string]string

const configFile = "/top/ws/pyrightconfig.json"

func (files) Root() fspath.Abs { return "/top/ws" }

func (f files) Read(path fspath.Abs) ([]byte, error) {
	text, ok := f[string(path)]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

func mirrorFiles(t *testing.T, config *pyrightconfig.Config, mirrored func(string) string) map[fspath.Abs][]byte {
	t.Helper()
	files, err := config.MirrorFiles(func(path fspath.Abs) fspath.Abs { return fspath.Abs(mirrored(path.OS())) })
	testenv.Must(t, err)
	return files
}

func inMirror(path string) string { return "/mirror" + path }

func load(t testing.TB, tree pyrightconfig.Tree) *pyrightconfig.Config {
	t.Helper()
	config, err := pyrightconfig.Load(tree, pyrightconfig.Standard())
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func generated(t *testing.T, config *pyrightconfig.Config) (fields map[string]any) {
	t.Helper()
	if err := json.Unmarshal(mirrorFiles(t, config, inMirror)[config.ProjectRoot+"/pyrightconfig.json"], &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

func TestLoadFindsTheProjectAndItsSources(t *testing.T) {
	for name, test := range map[string]struct {
		tree                   files
		root, sources, outside string
	}{
		"nothing":              {files{}, "/top/ws", "", ""},
		"bare pyproject above": {files{"/top/pyproject.toml": ""}, "/top", "/top/pyproject.toml", ""},
		"JSON above a broken pyproject": {
			files{"/pyrightconfig.json": "{}", "/top/ws/pyproject.toml": "["}, "/", "/pyrightconfig.json", "",
		},
		"an empty table ends the search": {
			files{"/top/ws/pyproject.toml": "[tool.pyright]", "/top/pyproject.toml": "["}, "/top/ws", "/top/ws/pyproject.toml", "",
		},
		"extends": {
			files{configFile: `{"extends": "a"}`, "/top/ws/a": `{"extends": "../ws2/b.toml"}`, "/top/ws2/b.toml": ""},
			"/top/ws", configFile + " /top/ws/a /top/ws2/b.toml", "/top/ws2/b.toml",
		},
	} {
		config := load(t, test.tree)
		got := []string{string(config.ProjectRoot), strings.Join(fspath.Strings(config.Sources), " "), strings.Join(fspath.Strings(config.Outside), " ")}
		equal(t, name, got, []string{test.root, test.sources, test.outside})
	}
}

func TestUnreadableBaseKeepsItsCause(t *testing.T) {
	if _, err := pyrightconfig.Load(files{configFile: `{"extends": "gone"}`}, pyrightconfig.Standard()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSourceIsMirroredAndLibrariesStayInPlace(t *testing.T) {
	config := load(t, files{
		configFile: `{
			"extraPaths": ["..", "/abs", "e/src/x", "c/lib", "/usr/lib/dist-packages", "p/*/src"], "verboseOutput": true,
			"stubPath": "node_modules/stubs", "typeshedPath": "shed", "venvPath": "..", "venv": "env"
		}`,
		"/top/ws/e/pyvenv.cfg": "", "/top/ws/c/conda-meta/history": "",
		"/top/pyvenv.cfg": "", // the workspace itself lies in an environment
	})
	fields := generated(t, config)
	equal(t, "extraPaths", fields["extraPaths"], []any{
		"/mirror/top", "/mirror/abs", "/top/ws/e/src/x", "/top/ws/c/lib", "/usr/lib/dist-packages", "/mirror/top/ws/p/*/src",
	})
	equal(t, "other paths", []any{fields["stubPath"], fields["typeshedPath"]}, []any{"/top/ws/node_modules/stubs", "/top/ws/shed"})
	equal(t, "dropped keys", []any{fields["venvPath"], fields["venv"], fields["verboseOutput"]}, []any{nil, nil, nil})
	equal(t, "Venv", config.Venv.OS(), "/top/env")
	equal(t, "Libraries", config.Libraries, []string{
		"/top/ws/e/src/x", "/top/ws/c/lib", "/usr/lib/dist-packages", "/top/ws/node_modules/stubs", "/top/ws/shed",
	})
	roots := []string{"/top/ws", "/top", "/abs", "/top/ws/p", "/top/ws/src"}
	equal(t, "ImportRoots", config.ImportRoots, roots)
	tree := vfs.Tree{}.PutDir("/top/ws/p/a/src/m").PutDir("/top/ws/p/b/c/src")
	equal(t, "ImportRootsIn", config.ImportRootsIn(tree),
		append(roots, "/top/ws/p/a/src"))
}

func TestFingerprintChangesOnlyWithPyrightsBehaviour(t *testing.T) {
	const base = "[tool.pyright]\nreportUnusedImport = true\ninclude = ['src']\n"
	fingerprint := func(text string) string { return load(t, files{"/top/ws/pyproject.toml": text}).Fingerprint }
	for text, same := range map[string]bool{
		base + "[project]\ndependencies = ['rich>=14']":                      true,
		base + "typeCheckingMode = 'standard'\nverboseOutput = true":         true,
		"[tool.pyright]\ninclude = ['./src/']\nreportUnusedImport = 'error'": true,
		base + "venv = 'e'":                     true,
		base + "venv = 'e'\nvenvPath = '.'":     false,
		base + "extraPaths = []":                false,
		base + "ignore = ['a']":                 false,
		base + "useLibraryCodeForTypes = false": false,
		base + "reportMissingImports = false":   false,
	} {
		equal(t, text, fingerprint(text) == fingerprint(base), same)
	}
}

func TestRulesOnUnusedNamesAreNoticedWhereverTheyAreSet(t *testing.T) {
	for text, want := range map[string]bool{
		`{}`:                               false,
		`{"reportUnusedImport": "none"}`:   false,
		`{"reportUnusedCallResult": true}`: false,
		`{"extends": "base.json", "typeCheckingMode": "basic"}`: false,
		`{"extends": "base.json"}`:                              true,
		`{"typeCheckingMode": "strict"}`:                        true,
		`{"strict": ["a"]}`:                                     true,
		`{"executionEnvironments": [{"root": "a", "reportUnusedClass": "information"}]}`: true,
	} {
		config := load(t, files{configFile: text, "/top/ws/base.json": `{"reportUnusedImport": true}`})
		equal(t, text, config.ReportsUnused, want)
		equal(t, text, config.ReportsCycles, false)
	}
	equal(t, "cycles", load(t, files{configFile: `{"reportImportCycles": "warning"}`}).ReportsCycles, true)
}

func TestTracksOnlyPythonFilesUnlessOneIsNamed(t *testing.T) {
	config := load(t, files{configFile: `{"include": ["src", "bin/tool"]}`})
	for name, want := range map[string]bool{"src/a.py": true, "src/a.pyi": true, "src/a.pyx": false, "bin/tool": true} {
		equal(t, name, config.Tracks(fspath.Abs("/top/ws/"+name)), want)
	}
}

func TestConfigurationIsKnownByName(t *testing.T) {
	for path, want := range map[string]bool{configFile: true, "a/pyproject.toml": true, "ruff.toml": false} {
		equal(t, path, pyrightconfig.IsConfig(fspath.Abs(path)), want)
	}
}

func BenchmarkTracksTenThousandFiles(b *testing.B) {
	config := load(b, files{configFile: `{"exclude": ["build", "**/migrations", "**/*_pb2.py"]}`})
	paths := make([]string, 10_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("/top/ws/src/package%d/part%d/module%d.py", i/1000, i/50, i)
	}
	for b.Loop() {
		for _, path := range paths {
			config.Tracks(fspath.Abs(path))
		}
	}
}
