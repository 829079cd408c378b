package plan

import (
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

type files = map[string]string

// describe words the runs of a project that also has the directories src and tests, and lies below a repository's top.
func describe(t *testing.T, content files) string {
	t.Helper()
	root := fspath.FromOS(testenv.TempDir(t)).Child("app")
	for _, name := range []string{"../.git/HEAD", "src/a.py", "tests/b.py"} {
		testenv.WriteFile(t, root.Resolve(name).OS(), "")
	}
	for name, text := range content {
		testenv.WriteFile(t, root.Resolve(name).OS(), text)
	}
	return strings.Join(lists.Map(For(vfs.Unscanned(project.Project{Root: root})), func(run Run) string {
		words := slices.Concat(run.Environ, []string{"mypy"}, run.Flags, run.Targets)
		if run.Discover {
			words = append(words, "all"+run.Include+strings.Join(run.Exclude, ""))
		}
		if run.Settings != "" {
			words = append(words, "with", run.Settings.Base())
		}
		if run.Dir != root {
			words = append(words, "above")
		}
		return strings.Join(words, " ")
	}), "; ")
}

func workflow(steps string) files {
	return files{".github/workflows/ci.yml": "jobs:\n  mypy:\n    steps:\n" + steps}
}

func TestAPlanIsWhatTheProjectEvidentlyRuns(t *testing.T) {
	t.Parallel()
	const hook = "repos:\n- repo: mirrors-mypy\n  hooks:\n  - id: mypy\n"
	for _, c := range []struct {
		want  string
		files files
	}{
		{"", files{"setup.cfg": "[flake8]\n", "pyproject.toml": "[project]\ndependencies = ['mypy']\n[project.scripts]\nx = 'mypy'\n"}},
		{"", files{"Makefile": "mypy:\n\tpip install mypy\n\trm -r .mypy_cache\n\techo mypy src\n\tmypy --version # mypy src\n"}},
		{"", workflow("    - run: uv run --with mypy pytest\n    - run: cd src && mypy .\n    - run: mypy absent\n")},
		{"", workflow("    - {run: mypy ., working-directory: src}\n    - {run: mypy ., continue-on-error: true}\n")},
		{"mypy all with pyproject.toml", files{"pyproject.toml": "[tool.mypy]\n", "setup.cfg": "[mypy]\n"}},
		{"mypy all with .mypy.ini", files{"pyproject.toml": "[tool.mypy]\n", ".mypy.ini": "[mypy]\n"}},
		{"mypy with setup.cfg", files{"pyproject.toml": "", "setup.cfg": "[mypy]\npackages = a\n"}},
		{"mypy all with mypy.ini", files{"../mypy.ini": "[mypy]\n"}},
		{"mypy with mypy.ini above", files{"../mypy.ini": "[mypy]\nfiles = app\n"}},
		{"mypy --strict with mypy.ini", files{"mypy.ini": "[mypy]\nfiles = src\n", "Makefile": "types:\n\t@mypy --strict\n"}},
		{"mypy src/ with mypy.ini", files{"mypy.ini": "[mypy]\nfiles = src\n", "Makefile": "types:\n\tmypy src/\n"}},
		{"mypy with mypy.ini; mypy --strict tests with mypy.ini", files{"mypy.ini": "[mypy]\nfiles = src\n", "justfile": "t:\n  mypy --strict tests\n"}},
		{"mypy src tests", files{"scripts/check": "export PREFIX=\"\"\nexport FILES=\"src tests\"\n${PREFIX}mypy $FILES\n"}},
		{"mypy src", files{"Makefile": "DIRS ?= src\nRUN := poetry run\nlint:\n\t$(RUN) mypy $(DIRS) > log 2>&1 || true\n"}},
		{"mypy --strict all", files{"Makefile": "lint:\n\t$(PYTHON) -m mypy --strict $(shell git ls-files '*.py')\n"}},
		{"MYPYPATH=src mypy -p a", files{"scripts/lint.sh": "MYPYPATH=src python3 -Im mypy -p a \"$@\"\n"}},
		{"mypy --strict src", workflow("    - run: |\n        pip install mypy\n        uv run --group dev mypy --install-types \\\n          --strict src\n")},
		{"mypy src", workflow("    - run: uv run --with mypy mypy src\n")},
		{"mypy src; mypy tests", workflow("    - run: mypy --python-version ${{ matrix.v }} src; mypy --platform win32 src && mypy tests\n")},
		{"mypy --exclude=(a|b)/ . with ci.ini", files{"ci.ini": "[mypy]\n", ".gitlab-ci.yml": "t:\n  script: [\"mypy --config-file ci.ini --exclude '(a|b)/' .\"]\n"}},
		{"mypy src", files{"tox.ini": "[testenv]\ndeps =\n  mypy\ncommands =\n  pytest\n  typing: mypy {posargs:src}\n"}},
		{"mypy src", files{"pyproject.toml": "[tool.tox.env.typing]\ndeps = ['mypy']\ncommands = [['mypy', 'src']]\n"}},
		{"mypy src tests", files{"pyproject.toml": "[tool.hatch.envs.t.scripts]\ncheck = 'mypy --non-interactive {args:src tests}'\n"}},
		{"mypy src", files{"noxfile.py": "session.install('mypy')\nsession.run(\n    'mypy', \"src\", *session.posargs)\n"}},
		{"mypy --ignore-missing-imports --scripts-are-modules all^src/", files{".pre-commit-config.yaml": hook + "    files: ^src/\n"}},
		{"mypy --strict src", files{".pre-commit-config.yaml": hook + "    args: [--strict, src]\n    pass_filenames: false\n"}},
		{"mypy with mypy.ini", files{".pre-commit-config.yaml": hook, "mypy.ini": "[mypy]\nfiles = src\n"}},
	} {
		if got := describe(t, c.files); got != c.want {
			t.Errorf("%q runs %q, want %q", c.files, got, c.want)
		}
	}
}
