package replica

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

// doubts checks what is doubted once a line is added to a file.
func (w *fixture) doubts(path, line string, want ...api.Doubt) {
	w.Helper()
	old := textOf(w.Root, path)
	r := w.replica(patch.Change{OldPath: fspath.Rel(path), NewPath: fspath.Rel(path), Old: []byte(old), New: []byte(old + line)})
	if diff := cmp.Diff(want, r.Doubts); diff != "" {
		w.Errorf("%s with %q:\n%s", path, line, diff)
	}
}

func TestAnInstallThatDoesNotLeadToTheReplicaIsDoubted(t *testing.T) {
	const source = "src/shop/__init__.py"
	w := pythonFixture(t, "p", files{"p/pyproject.toml": shopProject + uvBackend, "p/" + source: "N = 41\n", "p/tests/test_n.py": shopTest})
	w.sh("uv sync")
	w.addPytest(".venv")
	w.doubts(source, "\n")
	w.sh("cp -a . ../q; uv sync --inexact --no-editable")
	w.doubts(source, "\n", api.Doubt{Subject: "shop", Reason: notEditable})
	w.sh("uv build --wheel; uv pip install --python .venv --reinstall dist/*.whl")
	w.doubts(source, "\n", api.Doubt{Subject: "shop", Reason: notEditable})

	w.Root = w.base + "/q"
	w.doubts(source, "\n", api.Doubt{Subject: "shop", Reason: otherCheckout})
	w.sh("uv sync --inexact") // This leaves pytest's #! line naming the first environment.
	w.doubts(source, "\n")
	w.seesPatch(source, "uv run pytest")
}

func TestAnInstallInTheBaseOfAnEnvironmentCountsOnlyIfThatSeesIt(t *testing.T) {
	w := newFixture(t, "p", files{
		"p/pyproject.toml": shopProject, "p/shop.py": "", "venv/pyvenv.cfg": "include-system-site-packages = false\n",
		"base/bin/python3": "", "base/lib/python3.12/site-packages/shop-1.dist-info/METADATA": "",
	})
	w.sh("mkdir ../venv/bin; ln -s ../../base/bin/python3 ../venv/bin")
	w.Environ = append(w.Environ, "PATH="+w.base+"/venv/bin:/usr/bin:/bin")
	w.doubts("shop.py", "\n")
	w.sh("echo 'include-system-site-packages = true' >../venv/pyvenv.cfg")
	w.doubts("shop.py", "\n", api.Doubt{Subject: "shop", Reason: notEditable})
}

func TestWhatIsNeitherInstalledNorRebuiltIsDoubted(t *testing.T) {
	w := newFixture(t, "p", files{"p/pyproject.toml": shopProject, "p/.venv/pyvenv.cfg": "", "p/fast.pyx": "", "p/uv.lock": "",
		"p/package.json": "", "p/node_modules/a/index.js": ""})
	w.doubts("pyproject.toml", "description = 'x'\n")
	w.doubts("pyproject.toml", "dependencies = ['x']\n", api.Doubt{Subject: "pyproject.toml", Reason: notInstalled})
	w.doubts("uv.lock", "\n", api.Doubt{Subject: "uv.lock", Reason: notInstalled})
	w.doubts("package.json", `{"name": "x"}`)
	w.doubts("package.json", `{"devDependencies": {"a": "2"}}`, api.Doubt{Subject: "package.json", Reason: notInstalled})
	w.doubts("fast.pyx", "\n", api.Doubt{Subject: "fast.pyx", Reason: notRebuilt})
}

func TestAManifestThatNamesTheRealProjectIsDoubted(t *testing.T) {
	w := newFixture(t, "p", files{"p/go.mod": "module p\n"})
	w.doubts("go.mod", "replace lib => "+w.Root+"/lib\n", api.Doubt{Subject: "go.mod", Reason: namesRealPath})
	w.doubts("go.mod", "replace lib => "+w.Root+"-lib\nreplace other => ."+w.Root+"\n")
}
