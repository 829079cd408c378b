package staged

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

const site = ".venv/lib/python3.12/site-packages/"

type fixture struct {
	*testing.T
	root  fspath.Abs
	stage *Stage
}

// newFixture makes a workspace with a real environment. $ROOT in a file stands for its root.
func newFixture(t *testing.T, files map[string]string) fixture {
	t.Helper()
	m := mirror.New(fspath.FromOS(testenv.TempDir(t)))
	t.Cleanup(func() { testenv.Must(t, m.Remove()) })
	f := fixture{T: t, root: fspath.FromOS(testenv.TempDir(t)).Child("app"), stage: New(m, Options{Settings: []string{"tool.ini"}})}
	testenv.MakeVenv(t, f.root.Child(".venv").OS())
	for name, content := range files {
		f.write(name, strings.ReplaceAll(content, "$ROOT", f.root.OS()))
	}
	return f
}

func (f fixture) write(name, content string) {
	testenv.WriteFile(f, f.root.Resolve(name).OS(), content)
}

// read gathers the side in which the named files have new content. The empty content deletes a file.
func (f fixture) read(edits map[string]string) *Side {
	caller := check.Env{Project: project.Project{Root: f.root, Config: config.Default(), Files: python.Language().Files}}
	caller.Files.Ignores = []string{".gitignore"}
	snapshot, err := new(vfs.Scanner).Scan(f.Context(), caller.Project)
	testenv.Must(f, err)
	for name, content := range edits {
		edit := vfs.Edit{Path: f.root.Resolve(name)}
		if content != "" {
			edit.File = vfs.NewFile(content, false)
		}
		snapshot = snapshot.With([]vfs.Edit{edit})
	}
	environment, err := env.NewFinder().Find(f.Context(), env.Query{Root: f.root.OS()})
	testenv.Must(f, err)
	side, err := f.stage.Read(f.Context(), caller, snapshot, environment)
	testenv.Must(f, err)
	return side
}

// expect runs Python code on a side, and compares the last line that it prints.
func (f fixture) expect(edits map[string]string, code, want string) {
	f.Helper()
	layout, err := f.stage.Write(f.read(edits))
	testenv.Must(f, err)
	command := exec.Command(layout.Python.OS(), "-B", "-P", "-c", code)
	command.Dir = layout.Root.OS()
	command.Env = layout.Environ
	output, _ := command.CombinedOutput()
	if got := strings.TrimSpace(string(output)); !strings.HasSuffix("\n"+got, "\n"+want) {
		f.Errorf("with %q, %s printed %q, want %q", edits, code, got, want)
	}
}

func TestAnInstalledProjectIsImportedFromTheMirrorAlone(t *testing.T) {
	t.Parallel()
	installs := map[string]func(f fixture){
		"a path file": func(f fixture) { f.write(site+"lib.pth", f.root.OS()+"/src\n") },
		"a call":      func(f fixture) { f.write(site+"lib.pth", "import sys; sys.path.insert(0, '"+f.root.OS()+"/src')\n") },
		"a symlink":   func(f fixture) { testenv.Must(f, os.Symlink(f.root.OS()+"/src/lib.py", f.root.OS()+"/"+site+"lib.py")) },
	}
	for name, install := range installs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, map[string]string{"src/lib.py": "x = 1", site + "other.py": ""})
			install(f)
			const code = "import other, pydantic, lib; print(lib.x)"
			f.expect(map[string]string{"src/lib.py": "x = 2"}, code, "2")
			f.expect(map[string]string{"src/lib.py": ""}, code, "ModuleNotFoundError: No module named 'lib'")
			f.expect(nil, code, "1")
		})
	}
}

func TestOtherFilesAreLinkedAndNeverWrittenThrough(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"VERSION": "old", "fast.so": "binary"})
	const code = "print(open('VERSION').read())"
	f.expect(nil, code, "old")
	f.expect(map[string]string{"VERSION": "new"}, code, "new")
	f.expect(map[string]string{"VERSION": ""}, code, "FileNotFoundError: [Errno 2] No such file or directory: 'VERSION'")
	f.expect(nil, code, "old")
	f.expect(nil, "print(open('fast.so').read())", "binary")
}

func TestAbsolutePathsInSettingsLeadIntoTheMirror(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"../tool.ini": "path=$ROOT/lib.py", "lib.py": "old"})
	f.expect(map[string]string{"lib.py": "new"}, "print(open(open('../tool.ini').read()[5:]).read())", "new")
}

func TestTheKeyChangesWithAllThatACheckerReads(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"app.py": "import dep", "VERSION": "1", site + "dep/__init__.py": ""})
	last := f.read(nil).Key
	if f.read(nil).Key != last {
		t.Error("the key changed by itself")
	}
	for _, name := range []string{"new.py", "VERSION", "../tool.ini", site + "dep/__init__.py", site + "new.py"} {
		f.write(name, "changed = True")
		key := f.read(nil).Key
		if key == last {
			t.Errorf("the key missed an edit to %s", name)
		}
		last = key
	}
}

func TestIgnoredDataIsOneLinkUnlessAnImportOrAnEditLeadsIntoIt(t *testing.T) {
	f := newFixture(t, map[string]string{
		".gitignore": "data/\nassets/\nold/\n", "app.py": "import assets.fonts\n", "tracked/a.json": "",
		"data/1/a.png": "", "assets/fonts/a.ttf": "", "assets/icons/a.png": "", "old/a.py": "x = 1\n", "old/a.png": "",
	})
	side := f.read(map[string]string{"old/a.py": ""})
	for name, want := range map[fspath.Rel]bool{
		"data": true, "assets/icons": true, "old/a.png": true, "tracked/a.json": true,
		"assets": false, "assets/fonts": false, "old": false, "old/a.py": false,
	} {
		if _, linked := side.links[f.root.Join(name)]; linked != want {
			t.Errorf("%s: linked is %t", name, linked)
		}
	}
}
