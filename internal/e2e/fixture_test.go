package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// fixture is a workspace on disk, with room above and beside it, and a engine that has it to itself.
type fixture struct {
	top, root  string
	runtimeDir string
	environ    []string
	engine     api.Engine
}

// newFixture fails the test, at its end, if the closed engine has left anything in the runtime directory.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	testenv.NeedsTools(t, "pyright", "ruff", "uv")
	top, runtimeDir := testenv.TempDir(t), testenv.TempDir(t)
	s := &fixture{
		top: top, root: top + "/repo/project", runtimeDir: runtimeDir,
		environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top + "/home"},
		engine:  app.New().Core.NewEngine(fspath.Abs(runtimeDir), zerolog.Nop()),
	}
	testenv.Must(t, errors.Join(os.MkdirAll(s.root, 0o700), os.Mkdir(top+"/home", 0o700), os.Mkdir(top+"/bin", 0o700)))
	t.Cleanup(func() {
		s.engine.Close()
		for path := range listTree(t, runtimeDir) {
			if path != runtimeDir && path != runtimeDir+"/scratch" {
				t.Errorf("%s outlives the engine", path)
			}
		}
	})
	return s
}

func (s *fixture) expand(text string) string {
	return strings.NewReplacer("$ROOT", s.root, "$TOP", s.top, "$RUNTIME", s.runtimeDir).Replace(text)
}

func (s *fixture) abbreviate(text string) string {
	return strings.NewReplacer(s.root, "$ROOT", s.top, "$TOP", s.runtimeDir, "$RUNTIME").Replace(text)
}

func (s *fixture) path(name string) string {
	if name = s.expand(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

// write saves a file, which is executable if it starts with #!.
func (s *fixture) write(t *testing.T, name, content string, forms ...string) {
	t.Helper()
	content, mode := s.expand(content), fs.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	for _, form := range forms {
		switch form {
		case "crlf":
			content = strings.ReplaceAll(content, "\n", "\r\n")
		case "bom":
			content = "\uFEFF" + content
		case "unterminated":
			content = strings.TrimSuffix(content, "\n")
		default:
			t.Fatalf("%s: %q is no form of a file", name, form)
		}
	}
	// A child that another test forks meanwhile would hold a script open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	testenv.Must(t, errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte(content), mode)))
}

// change runs one line of a "disk" section.
func (s *fixture) change(t *testing.T, line string) error {
	t.Helper()
	switch words := strings.Fields(line); {
	case len(words) == 2 && words[0] == "remove":
		_, absent := os.Lstat(s.path(words[1]))
		return errors.Join(absent, os.RemoveAll(s.path(words[1])))
	case len(words) == 2 && words[0] == "mkdir":
		return os.MkdirAll(s.path(words[1]), 0o700)
	case len(words) == 2 && words[0] == "fifo":
		return syscall.Mkfifo(s.path(words[1]), 0o600)
	case len(words) == 3 && words[0] == "symlink":
		return os.Symlink(s.expand(words[2]), s.path(words[1]))
	case len(words) == 3 && words[0] == "hardlink":
		return os.Link(s.path(words[2]), s.path(words[1]))
	case len(words) >= 2 && words[0] == "venv":
		testenv.MakeVenv(t, s.path(words[1]), words[2:]...)
		return nil
	case len(words) == 2 && words[0] == "tool":
		path, err := exec.LookPath(words[1])
		return errors.Join(err, os.Symlink(path, s.top+"/bin/"+words[1]))
	}
	return fmt.Errorf("%q is no change to the disk", line)
}

func (s *fixture) request(patch string) api.Request {
	req := api.Request{MaxFindings: new(200)}
	req.Caller = api.NewCaller(fspath.Abs(s.root), slices.Clone(s.environ))
	if patch != "" {
		req.Patch = &patch
	}
	return req
}

// validate fails the test if the request leaves any trace in or around the workspace.
func (s *fixture) validate(t *testing.T, req api.Request, progress func(api.Progress)) *reply.Report {
	t.Helper()
	before := listTree(t, s.top)
	result, err := s.engine.Validate(t.Context(), req, progress)
	testenv.Must(t, err)
	if diff := cmp.Diff(before, listTree(t, s.top)); diff != "" {
		t.Errorf("the request changed the disk (-before +after):\n%s", diff)
	}
	return reply.Build(result, req.MaxFindings)
}

// entry is a file, directory or symlink. The content of a symlink is its target.
type entry struct {
	Mode     fs.FileMode
	Modified int64
	Content  string
}

func listTree(t *testing.T, dir string) map[string]entry {
	t.Helper()
	entries := map[string]entry{}
	testenv.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		e := entry{Mode: info.Mode(), Modified: info.ModTime().UnixNano()}
		if e.Mode&fs.ModeSymlink != 0 {
			e.Content, err = os.Readlink(path)
		} else if e.Mode.IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			e.Content = string(content)
		}
		entries[path] = e
		return err
	}))
	return entries
}
