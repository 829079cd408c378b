package uv

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
)

type files = map[string]string

const (
	head  = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n"
	stale = "uv.lock is out of date; run `uv lock` and include the result in the patch"
)

// fixture is a workspace on disk. In a file's text, ROOT stands for its root.
type fixture struct {
	t     *testing.T
	root  string
	tools *toolchain.Set
}

func newFixture(t *testing.T, content files) *fixture {
	t.Helper()
	testenv.NeedsTools(t, string(Program))
	s := &fixture{t: t, root: filepath.Join(t.TempDir(), "ws")}
	s.tools = toolchain.NewFinder(toolchain.Catalog{Checker{}.Spec().Package}).Find(os.Environ(), fspath.Abs(s.root), config.Default())
	s.write(s.root, content)
	return s
}

func (s *fixture) write(dir string, content files) {
	s.t.Helper()
	for name, text := range content {
		path, data := filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "ROOT", s.root))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o700)); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *fixture) Root() fspath.Abs                     { return fspath.Abs(s.root) }
func (s *fixture) Read(path fspath.Abs) ([]byte, error) { return os.ReadFile(path.OS()) }

func (s *fixture) Paths() (paths []string) {
	err := filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return paths
}

// lock has the real uv write the lock of the project in dir.
func (s *fixture) lock(dir string) *fixture {
	s.t.Helper()
	command := exec.Command("uv", "lock", "--no-cache", "--no-python-downloads", "--python", "python3")
	command.Dir, command.Env = filepath.Join(s.root, dir), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.t.TempDir()}
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("uv lock: %v\n%s", err, output)
	}
	return s
}

// check runs Check under a stray uv workspace, and fails if it leaves a new file in the real one.
func (s *fixture) check() Result {
	s.t.Helper()
	runtime, before := s.t.TempDir(), s.Paths()
	s.write(runtime, files{"pyproject.toml": "[tool.uv.workspace]\nmembers = ['**']\n", "uv.toml": "required-version = '<0.1'\n"})
	scratch := filepath.Join(runtime, "scratch")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		s.t.Fatal(err)
	}
	result, err := Check(s.t.Context(), s.tools, Job{Tree: s, Changed: s.Configs(), Scratch: fspath.Abs(scratch), Offline: true})
	if err != nil {
		s.t.Fatal(err)
	}
	if after := s.Paths(); !slices.Equal(before, after) {
		s.t.Errorf("the workspace's files were %q and are %q", before, after)
	}
	return result
}

// expect applies a change and checks that uv judged the result, with findings that hold these texts.
func (s *fixture) expect(change files, want ...string) {
	s.t.Helper()
	s.write(s.root, change)
	result := s.check()
	matches := len(result.Findings) == len(want) && result.Skipped == "" && (len(want) > 0 || result.Record != nil)
	for i := 0; matches && i < len(want); i++ {
		f := result.Findings[i]
		matches = strings.Contains(string(f.File)+" "+f.Code+" "+f.Message, want[i]) && !strings.Contains(f.Message, os.TempDir())
	}
	if !matches {
		s.t.Errorf("after %q: want %q, got %+v", change, want, result)
	}
}

// serveIndex returns settings that name a local index, which has version 1.0 of every package.
func serveIndex(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, file, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		name = strings.ReplaceAll(name, "-", "_")
		if file == "" {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, `<a href="%s-1.0-py3-none-any.whl">wheel</a>`, name)
			return
		}
		var wheel bytes.Buffer
		archive := zip.NewWriter(&wheel)
		metadata, _ := archive.Create(name + "-1.0.dist-info/METADATA")
		fmt.Fprintf(metadata, "Metadata-Version: 2.1\nName: %s\nVersion: 1.0\n", name)
		archive.Close()
		_, _ = w.Write(wheel.Bytes())
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("[[tool.uv.index]]\nurl = '%s'\ndefault = true\n", server.URL)
}

func TestALockGoesStaleAndEachFurtherDriftIsItsOwnFinding(t *testing.T) {
	index := serveIndex(t)
	manifest := func(version, dependencies string) files {
		return files{"pyproject.toml": strings.Replace(head, "'1'", version, 1) + "dependencies = [" + dependencies + "]\n" +
			"optional-dependencies.all = ['app[x]']\noptional-dependencies.x = [\"Two_Words[b,A] <2, >=1; os_name == 'posix'\"]\n" +
			"[dependency-groups]\ndev = ['three', {include-group = 'lint'}]\nlint = ['four ~= 1.0']\n" + index}
	}
	s := newFixture(t, manifest("'1'", "'one>=1'")).lock(".")
	s.expect(nil)
	s.expect(manifest("'2'", "'one>=1'"), "uv.lock lock-stale "+stale)
	s.expect(manifest("'2'", "'one>=1', 'five'"), stale, "what app requires of five")
	s.expect(manifest("'1'", "'one>=0.5'"), stale, "what app requires of one")
	s.expect(manifest("'1'", ""), stale, "what app requires of one")
}

func TestInputThatUvCannotReadIsAFinding(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": head}).lock(".")
	s.expect(files{"pyproject.toml": head + "["}, "lock-invalid pyproject.toml is not valid TOML")
	s.expect(files{"pyproject.toml": head + "[dependency-groups]\ndev = ['x>>1']\n"}, "malformed dependency groups")
	s.expect(files{"pyproject.toml": head + "dependencies = ['b']\n[tool.uv]\nsources.b.workspace = true\n"}, "metadata for `app`: ")
	s.expect(files{"pyproject.toml": "[project]\nname = 'app'\n"}, "project.version")
	s.expect(files{"pyproject.toml": head, "uv.lock": "version = 1\n"}, "lock-invalid uv rejects the project: Failed to parse `uv.lock`")
}

func TestAStaticUvWorkspaceIsChecked(t *testing.T) {
	member := strings.Replace(head, "app", "lib", 1) + "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n"
	s := newFixture(t, files{
		"pyproject.toml": head + "dependencies = ['lib']\n[tool.uv]\nsources.lib.workspace = true\n" +
			"workspace = {members = ['libs/*'], exclude = ['libs/old']}\n",
		"libs/lib/pyproject.toml": member, "libs/old/pyproject.toml": "[project]\nname = 'old'\ndynamic = ['version']\n",
	}).lock(".")
	s.expect(nil)
	s.expect(files{"libs/lib/pyproject.toml": strings.Replace(member, "'1'", "'2'", 1)}, stale)
	s.expect(files{"libs/lib/pyproject.toml": member, "libs/new/pyproject.toml": strings.Replace(head, "app", "new", 1)}, stale)

	s.root += "/libs/lib"
	if result := s.check(); !strings.Contains(result.Skipped, "above the workspace") {
		t.Errorf("from a member: got %+v", result)
	}
}

func TestANestedProjectHasItsOwnLock(t *testing.T) {
	s := newFixture(t, files{"api/pyproject.toml": head}).lock("api")
	s.expect(files{"api/pyproject.toml": head + "dependencies = ['one']\n"}, "api/uv.lock lock-stale", "of one")
}

func TestAProjectForAnotherPythonOrUvIsStillChecked(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": head}).lock(".")
	locked, _ := s.Read(fspath.Abs(s.root + "/uv.lock"))
	for _, versions := range []string{">=3.40", "==3.8.*", "<3.9"} {
		manifest := strings.Replace(head, ">=3.9", versions, 1) + "[tool.uv]\nrequired-version = '<0.1'\n"
		s.expect(files{"pyproject.toml": manifest, "uv.lock": string(locked)}, stale)
		s.expect(files{"uv.lock": strings.Replace(string(locked), ">=3.9", versions, 1)})
	}
}

// Each trap would leave a file in the workspace, which check notices.
func TestNothingOfTheWorkspaceRuns(t *testing.T) {
	const (
		trap    = "#!/bin/sh\n: > 'ROOT/ran'\n"
		backend = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['ROOT']\n"
		caching = "[tool.uv]\ncache-dir = 'ROOT/cache'\nkeyring-provider = 'subprocess'\n"
	)
	s := newFixture(t, files{"pyproject.toml": head + backend}).lock(".")
	s.expect(files{
		"pyproject.toml": head + backend + caching, "backend.py": "open('ROOT/ran', 'w')\n",
		".venv/bin/python": trap, ".venv/bin/python3": trap, ".venv/pyvenv.cfg": "", ".python-version": "ROOT/.venv/bin/python\n",
	})
	// Uv answers a requirement that it cannot parse by calling the backend.
	s.expect(files{"pyproject.toml": head + "dependencies = ['one>>>1']\n" + backend + caching}, "syntax of its requirements")
}

func TestWhatMightBuildIsSkippedWithoutRunningUv(t *testing.T) {
	const lock = "version = 1\nrequires-python = '>=3.9'\n"
	for reason, change := range map[string]files{
		"dynamic dependencies": {"pyproject.toml": head + "dynamic = ['readme', 'dependencies']\n"},
		"m/pyproject.toml has dynamic version": {
			"pyproject.toml": head + "[tool.uv.workspace]\nmembers = ['m']\n", "m/pyproject.toml": "project.dynamic = ['version']\n",
		},
		"Poetry":              {"pyproject.toml": head + "[tool.poetry]\npackage-mode = false\n"},
		"takes one from":      {"pyproject.toml": head + "[tool.uv.sources]\none = [{path = 'ROOT/one'}]\n"},
		"by path or URL":      {"pyproject.toml": head + "[dependency-groups]\ndev = ['one @ file://ROOT/one']\n"},
		"requires a package":  {"pyproject.toml": head + "[tool.uv]\noverride-dependencies = ['one @ git+file://ROOT/one']\n"},
		"members outside":     {"pyproject.toml": head + "[tool.uv.workspace]\nmembers = ['ROOT/*']\n"},
		"uv.toml uses a":      {"uv.toml": "find-links = ['ROOT/wheels']\n"},
		"not to manage":       {"pyproject.toml": head + "[tool.uv]\nmanaged = false\n"},
		"uv.lock takes two":   {"uv.lock": lock + "[[package]]\nname = 'two'\nsource.editable = 'ROOT/two'\n"},
		"uv.lock takes three": {"uv.lock": lock + "[[package]]\nname = 'three'\nsource.path = 'three.tar.gz'\n"},
	} {
		s := newFixture(t, files{"pyproject.toml": head, "uv.lock": lock})
		s.write(s.root, change)
		if result := s.check(); !strings.Contains(result.Skipped, reason) || result.Record != nil || result.Findings != nil {
			t.Errorf("want a skip for %q, got %+v", reason, result)
		}
	}
}

func TestACancelledCheckIsAnError(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": head}).lock(".")
	s.expect(nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Check(ctx, s.tools, Job{Tree: s, Changed: s.Configs(), Scratch: fspath.Abs(t.TempDir()), Offline: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUvAppliesToALockAndTheManifestsThatItCovers(t *testing.T) {
	s := newFixture(t, files{
		"pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*', './deep/**']\nexclude = ['libs/old']\n", "uv.lock": "",
		"libs/a/uv.lock": "", "api/uv.lock": "",
	})
	for file, want := range map[string]bool{
		"uv.lock": true, "pyproject.toml": true, s.root + "/pyproject.toml": true, "libs/a/pyproject.toml": true,
		"deep/a/b/pyproject.toml": true, "api/pyproject.toml": true, "libs/old/pyproject.toml": false, "libs/a/uv.lock": false,
		"libs/a/tests/pyproject.toml": false, "docs/pyproject.toml": false, "docs/uv.lock": false, "app.py": false,
	} {
		if got := len(lockedProjects(s.Read, []fspath.Abs{s.Root().Resolve(file)})) > 0; got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func (s *fixture) Configs() (paths []fspath.Abs) {
	for _, path := range s.Paths() {
		paths = append(paths, fspath.Abs(path))
	}
	return paths
}
