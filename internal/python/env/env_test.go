package env

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
)

type files = map[string]string

// fixture is a workspace at base/ws, with a home directory beside it. In a file's text, BASE stands for base.
type fixture struct {
	t          *testing.T
	base, root string
	environ    []string
	finder     *Finder
}

func newFixture(t *testing.T) *fixture {
	base := testenv.TempDir(t)
	s := &fixture{t: t, base: base, root: base + "/ws", finder: NewFinder()}
	s.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base + "/home"}
	s.write(s.root, files{"app.py": ""})
	return s
}

func (s *fixture) write(dir string, content files) {
	s.t.Helper()
	for name, text := range content {
		testenv.WriteFile(s.t, filepath.Join(dir, name), strings.ReplaceAll(text, "BASE", s.base))
	}
}

func (s *fixture) run(program string, args ...string) []byte {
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
func (s *fixture) venv(dir string, options ...string) string {
	s.run("python3", append([]string{"-m", "venv", "--without-pip", dir}, options...)...)
	return siteDirectories(newObserver(), fspath.FromOS(dir), "")[0].OS()
}

func (s *fixture) findConfigured(configured string) *Env {
	s.t.Helper()
	tools := toolchain.NewFinder(nil).Find(s.environ, fspath.Abs(s.root), config.Default())
	env, err := s.finder.Find(s.t.Context(), Query{Root: s.root, Configured: configured, Environ: s.environ, Tools: tools})
	if err != nil {
		s.t.Fatal(err)
	}
	return env
}

func (s *fixture) find() *Env { return s.findConfigured("") }

// expectAsTold checks env against what a real interpreter says of itself.
func (s *fixture) expectAsTold(env *Env, python string) {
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
	testenv.NeedsTools(t, "python3", "uv")
	for name, command := range map[string]string{
		"venv":        "python3 -m venv --without-pip",
		"copies":      "python3 -m venv --without-pip --copies",
		"system site": "python3 -m venv --without-pip --system-site-packages",
		"uv":          "uv venv --quiet --offline --no-cache --python python3",
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			words, dir := strings.Fields(command), s.root+"/.venv"
			s.run(words[0], append(words[1:], dir)...)
			packages := siteDirectories(newObserver(), fspath.FromOS(dir), "")[0].OS()
			s.write(s.base, files{
				"ws/src/a.py": "", "ws/near/a.py": "", "first/a.py": "", "ws/.venv/src/clone/a.py": "", "overlay/site-packages/a.py": "",
				userSites("home/.local", filepath.Base(filepath.Dir(packages)))[0].OS() + "/a.py": "",
			})
			s.write(packages, files{
				"a.pth": "# BASE\r\n\r\nBASE/ws/src  \r\nBASE/absent\n../../../../near\nBASE/ws/src\nBASE/ws/.venv/src/clone",
				"b.pth": "import site; site.addsitedir('BASE/overlay/site-packages')\nimport sys; sys.path.insert(0, \"BASE/first\")\n",
				"c.pth": "import os; open('BASE/ran', 'w').close()\n",
			})
			env := s.find()
			expect(t, "a .pth line ran", osutil.Exists(fspath.FromOS(s.base).Child("ran")), false)
			expect(t, "path", env.Path, dir)
			expect(t, "isolated", env.Isolated, true)
			expect(t, "sources", env.Sources, []string{s.base + "/first", s.root + "/src", s.root + "/near"})
			s.expectAsTold(env, dir+"/bin/python")
		})
	}
}

func TestThePythonOnPathServesLastAndRunsNoPthLine(t *testing.T) {
	testenv.NeedsTools(t, "python3")
	s := newFixture(t)
	env := s.find()
	expect(t, "isolated", env.Isolated, false)
	s.expectAsTold(env, "python3")

	s.write(s.venv(s.base+"/tools"), files{"a.pth": "import os; open('BASE/ran', 'w').close()\n"})
	s.environ = append(s.environ, "PATH="+s.base+"/tools/bin")
	env = s.find()
	expect(t, "a .pth line ran", osutil.Exists(fspath.FromOS(s.base).Child("ran")), false)
	s.expectAsTold(env, s.base+"/tools/bin/python3")

	s.environ = append(s.environ, "PATH="+s.base+"/nothing")
	expect(t, "path without any Python", s.find().Path, "")
}

func TestACondaPrefixIsItsOwnBase(t *testing.T) {
	s := newFixture(t)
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
	s := newFixture(t)
	s.root = s.base + "/repo/ws"
	s.environ = append(s.environ, "VIRTUAL_ENV="+s.base+"/active", "CONDA_PREFIX="+s.base+"/conda")
	const packages = "/lib/python3.12/site-packages/a.py"
	s.write(s.base, files{"repo/.git/HEAD": "", "repo/ws/venv/__init__.py": "", ".venv" + packages: ""})
	for _, dir := range []string{"conda", "active", "repo/venv", "repo/.venv", "repo/ws/venv", "repo/ws/.venv", "configured"} {
		s.write(s.base, files{dir + packages: ""})
		expect(t, "path", s.findConfigured(s.base+"/configured").Path, s.base+"/"+dir)
	}
}

// afterSettling runs a test with a clock that is an hour ahead, so that every file's stamp can be trusted.
func afterSettling(t *testing.T, test func(*testing.T)) {
	later := time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(later))
		test(t)
	})
}

// backdate makes sure that the next write in a tree changes a stamp, however coarse the file system's clock is.
func backdate(t *testing.T, dir string) {
	past := time.Unix(1e9, 0)
	testenv.Must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Type() == os.ModeSymlink {
			return err
		}
		return os.Chtimes(path, past, past)
	}))
}

const venvPackages = "/.venv/lib/python3.12/site-packages"

func TestTheFingerprintFollowsPackagesAndAWarmCallIsRemembered(t *testing.T) {
	afterSettling(t, func(t *testing.T) {
		s := newFixture(t)
		packages := s.root + venvPackages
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
			backdate(t, s.base)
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
	})
}

func TestAFileTooYoungForItsTimestampIsReadAgain(t *testing.T) {
	s := newFixture(t)
	seen := newObserver()
	s.write(s.root, files{"vendor.py": "a = 1"})
	seen.text(fspath.FromOS(s.root).Child("vendor.py"))
	expect(t, "a young file is trusted", seen.unchanged(), false)
	seen.began = time.Now().Add(time.Minute)
	expect(t, "an old file is trusted", seen.unchanged(), true)
}

func TestTheCallersUserSiteVariablesArrive(t *testing.T) {
	s := newFixture(t)
	const packages = "/lib/python3.12/site-packages"
	s.write(s.base, files{"conda" + packages + "/a.py": "", "home/.local" + packages + "/a.py": "", "other" + packages + "/a.py": ""})
	for variable, prefixes := range map[string][]string{
		"UNRELATED=1":                         {"/home/.local", "/conda"},
		"PYTHONUSERBASE=" + s.base + "/other": {"/other", "/conda"},
		"PYTHONNOUSERSITE=1":                  {"/conda"},
	} {
		s.environ = api.NewCaller(fspath.FromOS(s.root), []string{"HOME=" + s.base + "/home", "CONDA_PREFIX=" + s.base + "/conda", variable}).Environ
		var want []string
		for _, prefix := range prefixes {
			want = append(want, s.base+prefix+packages)
		}
		expect(t, variable, s.find().SearchPaths, want)
	}
}

func TestAFinderForgetsTheEnvironmentsThatItUsedLeastRecently(t *testing.T) {
	afterSettling(t, func(t *testing.T) {
		s := newFixture(t)
		s.write(s.root+venvPackages, files{"a.py": ""})
		inUse := s.find()
		for i := range 2 * maxCached {
			dir := fmt.Sprint(s.base, "/env", i)
			s.write(dir, files{"lib/site-packages/a.py": ""})
			s.findConfigured(dir)
			expect(t, "the one in use is kept", s.find() == inUse, true)
		}
		expect(t, "remembered environments", len(s.finder.environments.entries), maxCached)
	})
}
