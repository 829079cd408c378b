package replica

import (
	"os/exec"
	"testing"

	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

const (
	shopProject = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n"
	uvBackend   = "[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n"
	setuptools  = "[build-system]\nrequires = []\nbuild-backend = 'setuptools.build_meta'\n"
	shopTest    = "from shop import N\n\ndef test_n():\n    assert N == 42\n"
)

// pythonFixture names, as $PYTHON, the interpreter of the pytest on PATH.
func pythonFixture(t *testing.T, root string, content files) *fixture {
	testenv.NeedsTools(t, "pytest", "uv")
	t.Parallel()
	w := newFixture(t, root, content)
	pytest, err := exec.LookPath("pytest")
	testenv.Must(w, err)
	python := realPath(pytest).Dir().Child("python").OS()
	w.Environ = append(w.Environ, "PYTHON="+python, "UV_PYTHON="+python, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	return w
}

// addPytest installs pytest in an environment, without bytecode and without a registry.
func (w *fixture) addPytest(env string) {
	w.sh(`env=$(cd ` + env + `; pwd); "$PYTHON" - "$env"/lib/*/site-packages <<'END'
import glob, importlib, os, shutil, sys
for name in "pytest _pytest py pluggy iniconfig packaging pygments".split():
    module = importlib.import_module(name)
    if hasattr(module, "__path__"):
        shutil.copytree(module.__path__[0], f"{sys.argv[1]}/{name}", ignore=shutil.ignore_patterns("__pycache__", "tests"))
    else:
        shutil.copy(module.__file__, sys.argv[1])
for info in glob.glob(os.path.dirname(sys.modules["pluggy"].__path__[0]) + "/pluggy-*.dist-info"):
    shutil.copytree(info, f"{sys.argv[1]}/{os.path.basename(info)}")
END
		printf '#!%s/bin/python\nimport sys, pytest\nsys.exit(pytest.console_main())\n' "$env" >"$env/bin/pytest"; chmod +x "$env/bin/pytest"`)
}

func (w *fixture) activate(env string) {
	w.Environ = append(w.Environ, "VIRTUAL_ENV="+env, "PATH="+env+"/bin:"+w.sh(`echo "$PATH"`))
}

func TestAUvProjectImportsThePatchHoweverPytestIsStarted(t *testing.T) {
	w := pythonFixture(t, "p", files{"p/pyproject.toml": shopProject + uvBackend, "p/src/shop/__init__.py": "N = 41\n", "p/tests/test_n.py": shopTest})
	w.sh("uv sync")
	w.addPytest(".venv")
	w.seesPatch("src/shop/__init__.py", "uv run pytest", ".venv/bin/pytest", ".venv/bin/python -I -m pytest", ". .venv/bin/activate; pytest")
	w.activate(w.Root + "/.venv")
	w.seesPatch("src/shop/__init__.py", "pytest", "uv sync --reinstall; uv run pytest")
}

func TestAUvWorkspaceMemberUsesTheEnvironmentAboveIt(t *testing.T) {
	w := pythonFixture(t, "shop", files{"pyproject.toml": "[tool.uv.workspace]\nmembers = ['shop']\n",
		"shop/pyproject.toml": shopProject + uvBackend, "shop/src/shop/__init__.py": "N = 41\n", "shop/tests/test_n.py": shopTest})
	w.sh("uv sync")
	w.addPytest("../.venv")
	w.seesPatch("src/shop/__init__.py", "uv run pytest")
}

func TestWithoutAnEnvironmentUvMakesOneInTheReplica(t *testing.T) {
	w := pythonFixture(t, "p", files{"p/pyproject.toml": shopProject + uvBackend, "p/src/shop/__init__.py": "N = 41\n"})
	w.seesPatch("src/shop/__init__.py", `uv run python -c 'from shop import N; assert N == 42, N'`)
}

func TestEveryKindOfEditableInstallLeadsToThePatch(t *testing.T) {
	const pip = `VIRTUAL_ENV=../env uv pip install --no-build-isolation -e .`
	for name, install := range map[string]string{
		"finder":   pip + `; ls ../env/lib/*/site-packages/__editable__*finder.py`,
		"egg-link": `cd ../env/lib/*/site-packages; printf '%s\n.' "$OLDPWD" >shop.egg-link; echo ../../../../p >easy-install.pth`,
		"strict":   pip + ` -C editable_mode=strict`,
	} {
		t.Run(name, func(t *testing.T) {
			w := pythonFixture(t, "p", files{"p/pyproject.toml": shopProject + setuptools, "p/shop/__init__.py": "N = 41\n", "p/tests/test_n.py": shopTest})
			w.sh(`"$PYTHON" -m venv --without-pip --system-site-packages ../env`)
			w.sh("unset UV_PYTHON; " + install)
			const check = ` -c 'from shop import N; assert N == 42, N'`
			if name != "strict" { // Nothing names this environment yet, so only the hook can redirect it.
				w.seesPatch("shop/__init__.py", "cd tests; "+w.base+"/env/bin/python"+check)
			}
			w.activate(w.base + "/env")
			w.seesPatch("shop/__init__.py", "cd tests; python -I"+check)
		})
	}
}

func TestPythonPathLeadsToThePatchAndKeepsItsSitecustomize(t *testing.T) {
	w := pythonFixture(t, "p", files{"p/src/shop.py": "N = 41\n", "p/src/sitecustomize.py": "mine = True\n", "p/tests/test_n.py": shopTest})
	w.Environ = append(w.Environ, "PYTHONPATH="+w.Root+"/src")
	w.seesPatch("src/shop.py", "pytest")
	w.passes(w.replica(patch.Change{OldPath: "src/shop.py", Old: []byte("N = 41\n")}),
		`"$PYTHON" -c 'import sitecustomize, importlib.util as u; assert sitecustomize.mine and not u.find_spec("shop")'`)
}
