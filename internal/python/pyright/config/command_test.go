package config_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"shadowlens/internal/base/fspath"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/testenv"
)

// diskTree is a workspace on disk.
type diskTree string

func (d diskTree) Root() fspath.Abs                     { return fspath.Abs(d) }
func (d diskTree) Read(path fspath.Abs) ([]byte, error) { return os.ReadFile(string(path)) }

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// pyright prepares a run of the real command line.
func pyright(t *testing.T, dir string, args ...string) *exec.Cmd {
	testenv.NeedsTools(t, "pyright")
	cmd := exec.CommandContext(t.Context(), "pyright", args...)
	cmd.Dir = dir
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) (stdout, stderr string, status int) {
	t.Helper()
	var out, log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("run pyright: %v", err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

type verdict struct {
	Files    int
	Findings []string
}

// check runs pyright, and gives its findings with top taken off their paths.
func check(t *testing.T, top, dir string, args ...string) verdict {
	t.Helper()
	stdout, stderr, _ := run(t, pyright(t, dir, append(args, "--outputjson")...))
	var output struct {
		Summary            struct{ FilesAnalyzed int }
		GeneralDiagnostics []struct {
			File, Severity, Message string
			Range                   struct{ Start struct{ Line int } }
		}
	}
	// A warning about a rule's value goes to standard output, ahead of the JSON.
	_, body, _ := strings.Cut(stdout, "{")
	if err := json.Unmarshal([]byte("{"+body), &output); err != nil {
		t.Fatalf("%v in pyright's output:\n%s%s", err, stdout, stderr)
	}
	v := verdict{Files: output.Summary.FilesAnalyzed}
	for _, d := range output.GeneralDiagnostics {
		file := strings.TrimPrefix(d.File, top+"/")
		v.Findings = append(v.Findings, fmt.Sprintf("%s:%d: %s: %s", file, d.Range.Start.Line+1, d.Severity, d.Message))
	}
	return v
}

// Each archive is a project with its workspace in ws. $TOP stands for the directory that it is unpacked in.
func TestMirrorIsCheckedAsTheWorkspaceIs(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			top, mirror := testenv.TempDir(t), filepath.Join(testenv.TempDir(t), ".cache")
			mirrored := func(path string) string { return mirror + path }
			sources := unpack(t, name, top)
			want := check(t, top, top+"/ws")

			config, err := pyrightconfig.Load(diskTree(top+"/ws"), pyrightconfig.Standard())
			if err != nil {
				t.Fatal(err)
			}
			tracked := 0
			for _, source := range sources {
				tracks := config.Tracks(fspath.Abs(filepath.Join(top, source)))
				if tracks {
					tracked++
				}
				reported := slices.ContainsFunc(want.Findings, func(f string) bool { return strings.HasPrefix(f, source+":") })
				if ignored := filepath.Base(source) == "quiet.py"; tracks != (reported || ignored) {
					t.Errorf("Tracks(%s) = %v, unlike pyright", source, tracks)
				}
			}
			if tracked != want.Files {
				t.Errorf("Tracks accepts %d files and pyright checks %d", tracked, want.Files)
			}

			moveToMirror(t, config, top, sources, mirrored)
			write(t, mirror+"/pyrightconfig.json", "stray")
			write(t, mirrored(string(config.ProjectRoot))+"/pyproject.toml", "[tool.pyright]\ntypeCheckingMode = 'off'")
			got := check(t, mirrored(top), mirror, "-p", mirrored(string(config.ProjectRoot))+"/pyrightconfig.json")
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-workspace +mirror:\n%s", diff)
			}
		})
	}
}

// unpack ends each Python file with an error, so that the findings show which files were checked, and lists those files.
func unpack(t *testing.T, name, top string) (sources []string) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		text := strings.ReplaceAll(string(file.Data), "$TOP", top)
		if strings.Contains(filepath.Ext(file.Name), ".py") {
			text += "checked: int = ''\n"
			sources = append(sources, file.Name)
		}
		write(t, filepath.Join(top, file.Name), text)
	}
	return sources
}

// moveToMirror mirrors only what the configuration asks for. It moves the files, so that a path which still leads to
// the workspace shows as an unresolved import.
func moveToMirror(t *testing.T, config *pyrightconfig.Config, top string, sources []string, mirrored func(string) string) {
	t.Helper()
	for _, source := range sources {
		path := filepath.Join(top, source)
		library := strings.Contains(source, "/.venv/") || strings.Contains(source, "/node_modules/")
		importable := slices.ContainsFunc(config.ImportRoots, func(root string) bool { return strings.HasPrefix(path, root+"/") })
		if library || !importable && !config.Tracks(fspath.Abs(path)) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(mirrored(path)), 0o755), os.Rename(path, mirrored(path))); err != nil {
			t.Fatal(err)
		}
	}
	for path, text := range mirrorFiles(t, config, mirrored) {
		write(t, mirrored(string(path)), string(text))
	}
}

func TestDefaultExcludesAreThoseOfPyright(t *testing.T) {
	t.Parallel()
	stdout, _, _ := run(t, pyright(t, testenv.TempDir(t), "--verbose"))
	var want []any
	for line := range strings.Lines(stdout) {
		if pattern, ok := strings.CutPrefix(strings.TrimSpace(line), "Auto-excluding "); ok {
			want = append(want, "./"+pattern)
		}
	}
	if diff := cmp.Diff(want, generated(t, load(t, files{}))["exclude"]); diff != "" {
		t.Errorf("-pyright +ours:\n%s", diff)
	}
}

// traceReads makes node log each file that pyright reads. One that nothing imports is read when its turn comes.
const traceReads = `
const fs = require("fs"), read = fs.readFileSync;
fs.readFileSync = (path, ...rest) => { fs.writeSync(2, "read " + path + "\n"); return read(path, ...rest); };
`

func TestCompareGivesTheCheckingOrder(t *testing.T) {
	t.Parallel()
	root := testenv.TempDir(t)
	write(t, root+"/pyrightconfig.json", `{"include": ["z/last", "tool", "m/**/*.pyi", "."]}`)
	write(t, root+"/trace.cjs", traceReads)
	var paths []string
	for _, name := range []string{
		"b.py", "B.py~.py", "_c.py", "a10.py", "a9.py", "é.py", "\uFF5E.py", "😀.py", "tool", "zz.py",
		"a/z.py", "a/b/a.py", "a-b/a.py", "a.b/a.py", "m/a.py", "m/x/s.pyi", "m/t.pyi", "z/a.py", "z/last/a.py",
	} {
		paths = append(paths, filepath.Join(root, name))
		write(t, filepath.Join(root, name), "")
	}
	cmd := pyright(t, root)
	cmd.Env = append(os.Environ(), "NODE_OPTIONS=--require ./trace.cjs")
	_, stderr, _ := run(t, cmd)
	var want []string
	for line := range strings.Lines(stderr) {
		if path := strings.TrimSpace(strings.TrimPrefix(line, "read ")); slices.Contains(paths, path) {
			want = append(want, path)
		}
	}

	config, err := pyrightconfig.Load(diskTree(root), pyrightconfig.Standard())
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(paths, func(a, b string) int { return config.Compare(fspath.Abs(a), fspath.Abs(b)) })
	if diff := cmp.Diff(want, paths); diff != "" {
		t.Errorf("-pyright +ours:\n%s", diff)
	}
}

func TestLoadRefusesJustWhatPyrightRefuses(t *testing.T) {
	t.Parallel()
	const asJSON, asTOML = "pyrightconfig.json", "pyproject.toml"
	for _, test := range []struct {
		name, file, text string
		refusal          string // how the error starts; empty for none
	}{
		{"comments", asJSON, "/*/ \xff */{\"a//\\\"\": [1e999,/**/], // \u2028 }\r\"b\": {\"c\": 1,},\r\n}// end", ""},
		{"wrong types", asJSON, `{"include": 3, "extends": 3, "zap": 1, "zap": 2, "executionEnvironments": [null, 3]}`, ""},
		{"null", asJSON, "null", ""},
		{"a list", asJSON, "[1]", ""},
		{"circular extends", asJSON, `{"extends": "pyrightconfig.json"}`, ""},
		{"TOML 1.1", asTOML, "# \xff\r\n[tool]\r\npyright = {\n  venv = \"\\e\",\n}\nn = 9007199254740991", ""},
		{"empty TOML", asTOML, "", ""},
		{"tool that is no table", asTOML, "tool = 3", ""},

		{"only a comment", asJSON, "// nothing\n", "pyrightconfig.json: is empty"},
		{"BOM in JSON", asJSON, "\uFEFF{}", "pyrightconfig.json:1: starts with a byte order mark"},
		{"UTF-16 JSON", asJSON, "\xff\xfe{\x00}\x00", "pyrightconfig.json:1: is in UTF-16"},
		{"UTF-16 TOML", asTOML, "\xff\xfe[\x00a\x00]\x00", "pyproject.toml:1: is in UTF-16"},
		{"missing comma", asJSON, "{\n/*\n*/\"a\": 1\n\"b\": 2\n}", "pyrightconfig.json:4: is not valid JSON"},
		{"lone comma", asJSON, `{"a": [,]}`, "pyrightconfig.json:1: is not valid JSON"},
		{"open comment", asJSON, "{}\n/*/", "pyrightconfig.json:2: is not valid JSON"},
		{"endless nesting", asJSON, strings.Repeat("[", 5_000_000), "pyrightconfig.json:1: is not valid JSON"},
		{"missing base", asJSON, `{"extends": "base.json"}`, `pyrightconfig.json: extends "base.json", which cannot be read`},
		{"directory as base", asJSON, `{"extends": ""}`, `pyrightconfig.json: extends "", which cannot be read`},
		{"directory as file", asJSON + "/x", "", "pyrightconfig.json: cannot be read"},
		{"null constants", asJSON, `{"defineConstant": null}`, `pyrightconfig.json: "defineConstant" is null`},
		{"BOM in TOML", asTOML, "\uFEFF[project]", "pyproject.toml:1: starts with a byte order mark"},
		{"repeated key", asTOML, "[project]\na = 1\na = 2\n", "pyproject.toml:3: is not valid TOML"},
		{"huge integer", asTOML, "[a]\nb = [{c = 9007199254740992}]", "pyproject.toml: holds an integer"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			root := testenv.TempDir(t)
			write(t, filepath.Join(root, test.file), test.text)

			_, stderr, status := run(t, pyright(t, root, "--outputjson"))
			if refused := status == 3 || strings.Contains(stderr, "TypeError"); refused != (test.refusal != "") {
				t.Errorf("pyright exits with %d:\n%s", status, stderr)
			}
			_, err := pyrightconfig.Load(diskTree(root), pyrightconfig.Standard())
			fault, refused := errors.AsType[*pyrightconfig.Error](err)
			switch {
			case test.refusal == "" && err != nil:
				t.Errorf("Load refuses: %v", err)
			case test.refusal != "" && (!refused || !strings.HasPrefix(fault.Error(), root+"/"+test.refusal)):
				t.Errorf("Load gives %v, want %s", err, test.refusal)
			}
		})
	}
}
