package bench

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

const (
	sitePackages = "lib/python3.12/site-packages"
	pyproject    = "[tool.pyright]\npythonVersion = \"3.12\"\n\n[tool.ruff.lint]\nselect = [\"E9\", \"F\"]\n"
)

// tree holds a workspace's sources by relative path.
type tree map[string]string

func run(tb testing.TB, name string, args ...string) {
	tb.Helper()
	if output, err := exec.CommandContext(tb.Context(), name, args...).CombinedOutput(); err != nil {
		tb.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
}

// release returns a conda environment with one version of a package, and any others. It is kept in .tools for the next run.
func release(tb testing.TB, name, version string, others ...string) string {
	tb.Helper()
	prefix, err := filepath.Abs("../../.tools/releases/" + name + "-" + version)
	testenv.Must(tb, err)
	if _, err := os.Stat(filepath.Join(prefix, sitePackages, name)); err != nil {
		create := []string{"create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "python=3.12", name + "==" + version}
		run(tb, "micromamba", append(create, others...)...)
	}
	return prefix
}

// sources returns the Python files of a release.
func sources(tb testing.TB, name, version string) tree {
	tb.Helper()
	site := os.DirFS(filepath.Join(release(tb, name, version), sitePackages))
	files := tree{}
	testenv.Must(tb, fs.WalkDir(site, name, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".py") {
			var content []byte
			content, err = fs.ReadFile(site, path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}

// project is a workspace on disk, and what it holds.
type project struct {
	root  string
	files tree
}

func newProject(tb testing.TB, files tree) *project {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	testenv.Must(tb, err)
	p := &project{root: root, files: tree{}}
	for path, content := range files {
		p.write(tb, path, content)
	}
	testenv.Must(tb, os.WriteFile(root+"/pyproject.toml", []byte(pyproject), 0o600))
	run(tb, "python3", "-m", "venv", "--without-pip", root+"/.venv")
	return p
}

// checkout lays a release out as a project whose environment holds its dependencies.
func checkout(tb testing.TB, name, version string) *project {
	tb.Helper()
	p := newProject(tb, sources(tb, name, version))
	sites, err := filepath.Glob(p.root + "/.venv/lib/python3*/site-packages")
	testenv.Must(tb, err)
	copyDependencies(tb, name, version, sites[0])
	return p
}

func copyDependencies(tb testing.TB, name, version, site string) {
	tb.Helper()
	from := filepath.Join(release(tb, name, version), sitePackages)
	entries, err := os.ReadDir(from)
	testenv.Must(tb, err)
	for _, entry := range entries {
		if entry.Name() != name && (entry.IsDir() || strings.HasSuffix(entry.Name(), ".py")) {
			run(tb, "cp", "-RLp", filepath.Join(from, entry.Name()), site) // As with uv, each checkout has the same times.
		}
	}
}

func (p *project) write(tb testing.TB, path, content string) {
	tb.Helper()
	p.files[path] = content
	testenv.Must(tb, os.MkdirAll(filepath.Dir(filepath.Join(p.root, path)), 0o700))
	testenv.Must(tb, os.WriteFile(filepath.Join(p.root, path), []byte(content), 0o600))
}

// applyAll writes edits of different files to disk, and returns the edits that undo them.
func (p *project) applyAll(tb testing.TB, edits []edit) []edit {
	tb.Helper()
	return lists.Map(edits, func(e edit) edit { return p.apply(tb, e) })
}

// apply writes an edit to disk, and returns the edit that undoes it.
func (p *project) apply(tb testing.TB, e edit) edit {
	tb.Helper()
	undo := edit{kind: "undo", path: e.path, text: p.files[e.path]}
	if e.text != "" {
		p.write(tb, e.path, e.text)
		return undo
	}
	delete(p.files, e.path)
	testenv.Must(tb, os.Remove(filepath.Join(p.root, e.path)))
	return undo
}
