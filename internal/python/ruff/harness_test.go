package ruff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
)

type files = map[string]string

// fixture is a real workspace at base/ws, and a mirror under runtime. In a file's text, BASE stands for base.
type fixture struct {
	t                   testing.TB
	base, root, runtime string
	ruff                Executable
}

func newFixture(t testing.TB, content files) *fixture {
	t.Helper()
	testenv.NeedsTools(t, string(Program))
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &fixture{t: t, base: base, root: filepath.Join(base, "ws"), runtime: t.TempDir()}
	tools := toolchain.NewFinder(toolchain.Catalog{Checker{}.Spec().Package}).Find(os.Environ(), fspath.Abs(s.root), config.Default())
	s.ruff, err = fromToolchain(t.Context(), tools)
	testenv.Must(t, err)
	s.write(s.root, content)
	return s
}

func (s *fixture) write(dir string, content files) {
	s.t.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			s.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "BASE", s.base)), 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *fixture) Root() fspath.Abs                     { return fspath.Abs(s.root) }
func (s *fixture) Read(path fspath.Abs) ([]byte, error) { return os.ReadFile(path.OS()) }

func (s *fixture) Paths() (paths []string) {
	err := filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (IsConfig(fspath.Abs(path)) || filepath.Ext(path) == ".py") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return paths
}

// mirrored gives the mirror a name that means something in a glob and to a shell.
func (s *fixture) mirrored(path string) string {
	return filepath.Join(s.runtime, "m[1]$x-scratch", path)
}

func (s *fixture) load() (*Config, error) {
	return LoadConfig(s, Options{
		Version: Version, Home: s.base + "/home", ConfigHome: config.UserConfigDir(s.environ()), MirrorTop: fspath.Abs(s.mirrored("/")),
	})
}

func (s *fixture) environ() []string {
	return []string{"HOME=" + s.base + "/home", "XDG_CONFIG_HOME=" + s.base + "/config"}
}

func (s *fixture) mustLoad() *Config {
	s.t.Helper()
	loaded, err := s.load()
	if err != nil {
		s.t.Fatal(err)
	}
	return loaded
}

// mirror builds the mirror as a caller would.
func (s *fixture) mirror() *Config {
	s.t.Helper()
	loaded, content := s.mustLoad(), files{}
	for _, path := range s.Paths() {
		if filepath.Ext(path) != ".toml" {
			data, _ := s.Read(fspath.Abs(path))
			content[path] = string(data)
		}
	}
	for path, data := range loaded.Files {
		content[string(path)] = string(data)
	}
	s.write(s.mirrored("/"), content)
	return loaded
}

// check checks the named files in the mirror, or all of them.
func (s *fixture) check(names ...string) ([]finding.Finding, error) {
	job := Job{Root: fspath.Abs(s.mirrored(s.root)), Environ: s.environ()}
	for _, name := range names {
		job.Files = append(job.Files, job.Root.Resolve(name))
	}
	outcome, err := Check(s.t.Context(), s.ruff, job)
	return outcome.Findings, err
}

// codes is check, as sorted "file:line code".
func (s *fixture) codes(names ...string) (codes []string) {
	s.t.Helper()
	found, err := s.check(names...)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, f := range found {
		codes = append(codes, fmt.Sprintf("%s:%d %s", f.File, f.Range.StartLine, f.Code))
	}
	slices.Sort(codes)
	return codes
}

// commandLine is what a person gets from `ruff check` in the real root, in the form of codes.
func (s *fixture) commandLine() (codes []string) {
	s.t.Helper()
	command := exec.Command("ruff", "check", "--no-cache", "--exit-zero", "--output-format=json")
	command.Dir, command.Stderr = s.root, s.t.Output()
	command.Env = append(os.Environ(), s.environ()...)
	output, err := command.Output()
	var diagnostics []diagnostic
	if err != nil || json.Unmarshal(output, &diagnostics) != nil {
		s.t.Fatalf("ruff check: %v: %s", err, output)
	}
	for _, d := range diagnostics {
		codes = append(codes, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(d.Filename, s.root+"/"), d.Start.Row, cmp.Or(d.Code, d.Name)))
	}
	slices.Sort(codes)
	return codes
}

func (s *fixture) Repositories() (tops []fspath.Abs) {
	for _, path := range s.Configs() {
		if isRepository(path.Dir()) {
			tops = append(tops, path.Dir())
		}
	}
	return tops
}

func (s *fixture) Configs() (paths []fspath.Abs) {
	for _, path := range s.Paths() {
		paths = append(paths, fspath.Abs(path))
	}
	return paths
}
