package testrun_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/testrun"
	"shadowlens/internal/suite"
	"shadowlens/internal/testenv"
)

// A file of testdata/detect holds projects, one in each top directory. Beside its own files a project has:
//   - "want", which says what is detected, with $DIR for the project's directory;
//   - "installed", where each line gives an environment's directory and its packages;
//   - perhaps "patched/NAME", which a patch creates.
func TestProjectsGetTheirOwnRunnerAndEnvironment(t *testing.T) {
	archives, err := filepath.Glob("testdata/detect/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no projects were found: %v", err)
	}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		testenv.Must(t, err)
		top := testenv.TempDir(t)
		for _, file := range archive.Files {
			testenv.WriteFile(t, filepath.Join(top, file.Name), string(file.Data))
		}
		for _, file := range archive.Files {
			if name, isWant := strings.CutSuffix(file.Name, "/want"); isWant {
				t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
					dir := filepath.Join(top, name)
					got := strings.ReplaceAll(describeSetup(t, dir), dir, "$DIR")
					if diff := cmp.Diff(string(file.Data), got); diff != "" {
						t.Errorf("(-want +got):\n%s", diff)
					}
				})
			}
		}
	}
}

func describeSetup(t *testing.T, dir string) string {
	t.Helper()
	installed, _ := os.ReadFile(dir + "/installed")
	for line := range strings.Lines(string(installed)) {
		words := strings.Fields(line)
		layEnvironment(t, filepath.Join(dir, words[0]), words[1:])
	}
	tools := testenv.TempDir(t)
	testenv.Must(t, osutil.WriteExecutable(fspath.FromOS(tools+"/uv"), nil))
	environ := []string{"PATH=" + tools, "HOME=" + tools}
	project := suite.Project{Dir: fspath.FromOS(dir), Config: config.Default(), Environ: environ, Patch: takePatch(t, dir)}
	setup, err := testrun.New(env.NewFinder()).Detect(t.Context(), project)
	testenv.Must(t, err)

	lines := slices.Concat(setup.Commands, setup.Notes)
	if setup.Obstacle != nil {
		lines = append(lines, "obstacle: "+setup.Obstacle.Error())
	}
	for _, name := range []string{"CONDA_PREFIX", "PYTHONPATH"} {
		if value := config.Lookup(setup.Environ, name); value != "" {
			lines = append(lines, name+"="+value)
		}
	}
	if venv := config.Lookup(setup.Environ, "VIRTUAL_ENV"); venv != "" && venv != dir+"/.venv" {
		lines = append(lines, "VIRTUAL_ENV="+venv)
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// layEnvironment writes the files by which an environment is known. Detection runs none of them.
func layEnvironment(t *testing.T, prefix string, packages []string) {
	t.Helper()
	marker := "/pyvenv.cfg"
	if strings.Contains(prefix, ".pixi") {
		marker = "/conda-meta/history"
	}
	testenv.WriteFile(t, prefix+marker, "")
	for _, module := range []string{"os.py", "calendar.py", "site-packages/README"} {
		testenv.WriteFile(t, prefix+"/lib/python3.12/"+module, "")
	}
	testenv.Must(t, os.Mkdir(prefix+"/bin", 0o755), osutil.WriteExecutable(fspath.FromOS(prefix+"/bin/python"), nil))
	for _, name := range packages {
		testenv.WriteFile(t, prefix+"/lib/python3.12/site-packages/"+name+"/__init__.py", "")
		testenv.Must(t, osutil.WriteExecutable(fspath.FromOS(prefix+"/bin/"+name), nil))
	}
}

// takePatch moves the files under "patched" from the disk into an overlay.
func takePatch(t *testing.T, dir string) suite.Overlay {
	t.Helper()
	overlay := suite.Overlay{}
	entries, _ := os.ReadDir(dir + "/patched")
	for _, entry := range entries {
		content, err := os.ReadFile(dir + "/patched/" + entry.Name())
		testenv.Must(t, err)
		overlay[fspath.Rel(entry.Name())] = &suite.File{Content: content}
	}
	testenv.Must(t, os.RemoveAll(dir+"/patched"))
	return overlay
}
