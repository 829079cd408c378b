package uv

import (
	"archive/zip"
	"bytes"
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
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// files holds texts by path from the root. In a text, ROOT stands for the root.
type files = map[string]string

// deleted is the text of a file that is to go.
const deleted = "(deleted)"

// fixture is a workspace on disk. The user's home is ../home.
type fixture struct {
	t       *testing.T
	root    fspath.Abs
	environ []string
	tools   *toolchain.Set
	python  string
}

func newFixture(t *testing.T, content files) *fixture {
	t.Helper()
	testenv.NeedsTools(t, string(Program))
	top := fspath.FromOS(testenv.TempDir(t))
	f := &fixture{t: t, root: top.Child("ws")}
	f.tools = toolchain.NewFinder(toolchain.Catalog{Checker{}.Spec().Package}).Find(os.Environ(), f.root, config.Default())
	python, err := f.tools.Python(t.Context())
	testenv.Must(t, err)
	f.python = python
	f.environ = []string{"PATH=" + filepath.Dir(python), "HOME=" + top.Child("home").OS(), "XDG_CONFIG_DIRS=" + top.Child("system").OS()}
	f.write(content)
	return f
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "ROOT", f.root.OS()) }

func (f *fixture) write(content files) {
	f.t.Helper()
	for name, text := range content {
		path := f.root.Resolve(name)
		if text != deleted {
			testenv.Must(f.t, os.MkdirAll(path.Dir().OS(), 0o700), os.WriteFile(path.OS(), []byte(f.expand(text)), 0o700))
			continue
		}
		testenv.Must(f.t, os.Remove(path.OS()))
		_ = os.Remove(path.Dir().OS()) // As under git apply, a directory goes with its last file.
	}
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.root.Resolve(name).OS())
	testenv.Must(f.t, err)
	return string(content)
}

// paths lists the files of the workspace, and of all around it.
func (f *fixture) paths() (paths []string) {
	testenv.Must(f.t, filepath.WalkDir(f.root.Dir().OS(), func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

// uvLock runs the real `uv lock` on the real files.
func (f *fixture) uvLock(args ...string) error {
	command := exec.Command("uv", append([]string{"lock", "--no-cache", "--no-python-downloads"}, args...)...)
	command.Dir = f.root.OS()
	command.Env = f.environ
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("uv lock: %w\n%s", err, output)
	}
	return nil
}

func (f *fixture) lock(args ...string) *fixture {
	f.t.Helper()
	testenv.Must(f.t, f.uvLock(args...))
	return f
}

func (f *fixture) job(patch files) *check.Job {
	f.t.Helper()
	types := Checker{}.Spec().Files.Merge(project.FileTypes{Sources: []string{".py"}, Settings: []string{manifestName}})
	job := &check.Job{Mode: config.Standard, Env: check.Env{
		Project: project.Project{Root: f.root, Config: config.Default(), Files: types},
		Environ: config.Relevant(f.environ), Tools: f.tools,
	}}
	var edits []vfs.Edit
	for name, text := range patch {
		edit := vfs.Edit{Path: f.root.Resolve(name)}
		if text != deleted {
			edit.File = vfs.NewFile(f.expand(text), false)
		}
		edits = append(edits, edit)
		job.Changed = append(job.Changed, edit.Path)
	}
	before, err := new(vfs.Scanner).Scan(f.t.Context(), job.Project)
	testenv.Must(f.t, err)
	job.Before = before
	job.After = before.With(edits)
	return job
}

// session works under a stray uv workspace, which must have no effect.
func (f *fixture) session() check.Session {
	stray := testenv.TempDir(f.t)
	testenv.WriteFile(f.t, stray+"/pyproject.toml", "[tool.uv.workspace]\nmembers = ['**']\n")
	testenv.WriteFile(f.t, stray+"/uv.toml", "required-version = '<0.1'\n")
	return Checker{}.Open(check.Host{RuntimeDir: fspath.FromOS(stray + "/runtime")})
}

// check answers for a patch, and fails if that leaves a new file behind.
func (f *fixture) check(patch files) check.Answer {
	f.t.Helper()
	before := f.paths()
	answer, err := f.session().Check(f.t.Context(), f.job(patch))
	testenv.Must(f.t, err)
	if after := f.paths(); !slices.Equal(before, after) {
		f.t.Errorf("the files were %q and are %q", before, after)
	}
	return answer
}

// expect checks that a patch is judged, and introduces findings that hold these texts.
func (f *fixture) expect(patch files, want ...string) check.Answer {
	f.t.Helper()
	answer := f.check(patch)
	got := lists.Map(finding.Compare(answer.Before, answer.After, nil).Introduced, func(found finding.Finding) string {
		return fmt.Sprint(found.File, " ", found.Code, " ", found.Message)
	})
	isFound := func(text string) bool {
		return slices.ContainsFunc(got, func(line string) bool {
			return strings.Contains(line, text) && !strings.Contains(line, os.TempDir())
		})
	}
	if len(got) != len(want) || slices.Contains(lists.Map(want, isFound), false) || len(answer.Skipped) > 0 {
		f.t.Errorf("for %q: want %q, got %q, having skipped %q", patch, want, got, answer.Skipped)
	}
	return answer
}

// expectSkip checks that a patch is neither blamed nor passed in silence.
func (f *fixture) expectSkip(patch files, reason string) check.Answer {
	f.t.Helper()
	answer := f.check(patch)
	isNoted := len(answer.Notes) == 1 && answer.Notes[0].Code == noteSkipped && strings.Contains(answer.Notes[0].Text, reason)
	isBlamed := len(finding.Compare(answer.Before, answer.After, nil).Introduced) > 0
	if !isNoted || isBlamed || len(answer.Skipped) != len(patch) || len(answer.Checked) > 0 {
		f.t.Errorf("for %q: want a skip for %q, got %+v", patch, reason, answer)
	}
	return answer
}

// serveIndex returns the URL of a local index, which has version 1.0 of every package.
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
	return server.URL
}
