package env

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/toolchain"
)

type files = map[string]string

// site is a workspace at base/ws, with a home directory beside it. In a file's text, BASE stands for base.
type site struct {
	t          *testing.T
	base, root string
	environ    []string
	finder     *Finder
}

func newSite(t *testing.T) *site {
	base := physical(t.TempDir())
	s := &site{t: t, base: base, root: base + "/ws", finder: NewFinder()}
	s.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base + "/home"}
	s.write(s.root, files{"app.py": ""})
	return s
}

func (s *site) write(dir string, content files) {
	s.t.Helper()
	for name, text := range content {
		path, data := filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "BASE", s.base))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o700)); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *site) run(program string, args ...string) []byte {
	s.t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = s.root, s.environ, s.t.Output()
	output, err := command.Output()
	if err != nil && len(output) == 0 {
		s.t.Fatalf("%s: %v", program, err)
	}
	return output
}

// venv makes a real virtual environment and returns its site-packages.
func (s *site) venv(dir string, options ...string) string {
	s.run("python3", append([]string{"-m", "venv", "--without-pip", dir}, options...)...)
	return siteDirectories(newObserver(), dir, "")[0]
}

func (s *site) findConfigured(configured string) *Env {
	s.t.Helper()
	tools := toolchain.NewFinder().Find(s.environ, fspath.Abs(s.root), config.Default())
	env, err := s.finder.Find(s.t.Context(), Query{Root: s.root, Configured: configured, Environ: s.environ, Tools: tools})
	if err != nil {
		s.t.Fatal(err)
	}
	return env
}

func (s *site) find() *Env { return s.findConfigured("") }

// expectAsTold checks env against what a real interpreter says of itself.
func (s *site) expectAsTold(env *Env, python string) {
	s.t.Helper()
	const script = `import json, os, sys
paths = [os.path.realpath(p) for p in sys.path if p and os.path.isdir(p)]
print(json.dumps(["%d.%d.%d" % sys.version_info[:3], *dict.fromkeys(paths)]))`
	var told []string
	if err := json.Unmarshal(s.run(python, "-c", script), &told); err != nil {
		s.t.Fatal(err)
	}
	expect(s.t, "version and search paths", append([]string{env.Version}, env.SearchPaths...), told)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAVirtualEnvironmentIsReadAsItsInterpreterWouldAndNeverRun(t *testing.T) {
	for name, command := range map[string]string{
		"venv":        "python3 -m venv --without-pip",
		"copies":      "python3 -m venv --without-pip --copies",
		"system site": "python3 -m venv --without-pip --system-site-packages",
		"uv":          "uv venv --quiet --offline --no-cache --python python3",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			words, dir := strings.Fields(command), s.root+"/.venv"
			s.run(words[0], append(words[1:], dir)...)
			packages := siteDirectories(newObserver(), dir, "")[0]
			s.write(s.base, files{
				"ws/src/a.py": "", "ws/near/a.py": "", "first/a.py": "", "ws/.venv/src/clone/a.py": "", "overlay/site-packages/a.py": "",
				userSites("home/.local", filepath.Base(filepath.Dir(packages)))[0] + "/a.py": "",
			})
			s.write(packages, files{
				"a.pth": "# BASE\r\n\r\nBASE/ws/src  \r\nBASE/absent\n../../../../near\nBASE/ws/src\nBASE/ws/.venv/src/clone",
				"b.pth": "import site; site.addsitedir('BASE/overlay/site-packages')\nimport sys; sys.path.insert(0, \"BASE/first\")\n",
				"c.pth": "import os; open('BASE/ran', 'w').close()\n",
			})
			env := s.find()
			expect(t, "a .pth line ran", exists(s.base+"/ran"), false)
			expect(t, "path", env.Path, dir)
			expect(t, "isolated", env.Isolated, true)
			expect(t, "sources", env.Sources, []string{s.base + "/first", s.root + "/src", s.root + "/near"})
			s.expectAsTold(env, dir+"/bin/python")
		})
	}
}

func TestThePythonOnPathServesLastAndRunsNoPthLine(t *testing.T) {
	s := newSite(t)
	env := s.find()
	expect(t, "isolated", env.Isolated, false)
	s.expectAsTold(env, "python3")

	s.write(s.venv(s.base+"/tools"), files{"a.pth": "import os; open('BASE/ran', 'w').close()\n"})
	s.environ = append(s.environ, "PATH="+s.base+"/tools/bin")
	env = s.find()
	expect(t, "a .pth line ran", exists(s.base+"/ran"), false)
	s.expectAsTold(env, s.base+"/tools/bin/python3")

	s.environ = append(s.environ, "PATH="+s.base+"/nothing")
	expect(t, "path without any Python", s.find().Path, "")
}

func TestACondaPrefixIsItsOwnBase(t *testing.T) {
	s := newSite(t)
	s.write(s.base+"/conda", files{
		"bin/python": "", "lib/python3.12/os.py": "", "lib/python3.12/site-packages/a.py": "",
		"include/python3.12/patchlevel.h": "#define PY_VERSION      \"3.12.4+\"\n",
	})
	if err := os.Symlink("python3.12", s.base+"/conda/lib/python3.1"); err != nil {
		t.Fatal(err)
	}
	s.environ = append(s.environ, "CONDA_PREFIX="+s.base+"/conda")
	env := s.find()
	expect(t, "version", env.Version, "3.12.4")
	expect(t, "search paths", env.SearchPaths, []string{s.base + "/conda/lib/python3.12", s.base + "/conda/lib/python3.12/site-packages"})
}

func TestEnvironmentsAreTriedInOrder(t *testing.T) {
	s := newSite(t)
	s.root = s.base + "/repo/ws"
	s.environ = append(s.environ, "VIRTUAL_ENV="+s.base+"/active", "CONDA_PREFIX="+s.base+"/conda")
	const packages = "/lib/python3.12/site-packages/a.py"
	s.write(s.base, files{"repo/.git/HEAD": "", "repo/ws/venv/__init__.py": "", ".venv" + packages: ""})
	for _, dir := range []string{"conda", "active", "repo/venv", "repo/.venv", "repo/ws/venv", "repo/ws/.venv", "configured"} {
		s.write(s.base, files{dir + packages: ""})
		expect(t, "path", s.findConfigured(s.base+"/configured").Path, s.base+"/"+dir)
	}
}

// settle makes a tree look long untouched.
func settle(t *testing.T, dir string) {
	past := time.Unix(1e9, 0)
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Type() == os.ModeSymlink {
			return err
		}
		return os.Chtimes(path, past, past)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFingerprintFollowsPackagesAndAWarmCallIsRemembered(t *testing.T) {
	s := newSite(t)
	packages := s.root + "/.venv/lib/python3.12/site-packages"
	s.write(packages, files{"vendor.py": "a = 1", "lib/__init__.py": "", "lib-1.dist-info/RECORD": "", "a.pth": "BASE/later"})
	for _, c := range []struct {
		change  files
		matters bool
	}{
		{files{"__pycache__/vendor.pyc": "", "lib/__pycache__/a.pyc": ""}, false},
		{files{"vendor.py": "a = 2"}, true},
		{files{"new/__init__.py": ""}, true},
		{files{"lib-2.dist-info/RECORD": ""}, true},
		{files{"../../../../../later/a.py": ""}, true},
		{files{"../../../pyvenv.cfg": "version = 3.12.9"}, true},
	} {
		settle(t, s.base)
		s.finder = NewFinder()
		before := s.find()
		if s.find() != before {
			t.Error("an unchanged environment was read again")
		}
		s.write(packages, c.change)
		if changed := s.find().Fingerprint != before.Fingerprint; changed != c.matters {
			t.Errorf("%q: changed is %v", c.change, changed)
		}
	}
}

func TestAFileTooYoungForItsTimestampIsReadAgain(t *testing.T) {
	s := newSite(t)
	module, now := s.root+"/.venv/lib/python3.12/site-packages/vendor.py", time.Now()
	s.write("/", files{module: "a = 1"})
	seen := &observer{began: now, files: map[string]os.FileInfo{}}
	if err := os.Chtimes(module, now, now); err != nil {
		t.Fatal(err)
	}
	seen.text(module)
	expect(t, "a young file is trusted", seen.unchanged(), false)
	seen.began = now.Add(time.Minute)
	expect(t, "an old file is trusted", seen.unchanged(), true)
}
