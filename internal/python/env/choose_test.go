package env

import (
	"os"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

const packages312 = "/lib/python3.12/site-packages/"

func TestAnEnvironmentIsFoundFromFiles(t *testing.T) {
	const shop = "[project]\nname = 'My.Shop'\n"
	// Paths start at the fixture's base. ID stands for the digest of the root, and PIPID for that of its Pipfile.
	for name, c := range map[string]struct {
		variables string
		files     files
		// want must win against the environments in others.
		want, others string
	}{
		"uv, relative":          {variables: "UV_PROJECT_ENVIRONMENT=envs/a", want: "ws/envs/a", others: "ws/.venv"},
		"uv, absolute":          {variables: "UV_PROJECT_ENVIRONMENT=BASE/a", want: "a", others: "ws/.venv"},
		"uv, not made yet":      {variables: "UV_PROJECT_ENVIRONMENT=absent", want: "ws/.venv"},
		"another's activated":   {variables: "VIRTUAL_ENV=BASE/a", want: "ws/.venv", others: "a"},
		"activated with source": {variables: "VIRTUAL_ENV=BASE/a", files: files{"a" + packages312 + "a.pth": "BASE/ws/src"}, want: "a", others: "ws/.venv"},
		"activated inside":      {variables: "VIRTUAL_ENV=BASE/ws/py312", want: "ws/py312", others: "ws/.venv"},
		"empty .venv":           {variables: "VIRTUAL_ENV=BASE/a", files: files{"ws/.venv" + packages312 + "pip/a.py": ""}, want: "a"},
		"inside and on PATH":    {variables: "PATH=BASE/ws/e/bin", files: files{"ws/e/bin/python3": "", "ws/e/pyvenv.cfg": ""}, want: "ws/e"},
		"conda behind on PATH": {
			variables: "PATH=BASE/a/bin:BASE/conda/bin CONDA_PREFIX=BASE/conda",
			files:     files{"a/bin/python3": "", "a/pyvenv.cfg": ""}, want: "a", others: "conda",
		},
		"pixi before conda's base": {variables: "CONDA_PREFIX=BASE/conda CONDA_DEFAULT_ENV=base", want: "ws/.pixi/envs/default", others: "conda"},
		"PDM":                      {files: files{"ws/.pdm-python": "BASE/a/bin/python\n", "a/pyvenv.cfg": ""}, want: "a"},
		"Poetry's newest": {
			variables: "POETRY_CACHE_DIR=BASE/c", files: files{"ws/pyproject.toml": shop},
			want: "c/virtualenvs/my-shop-ID-py3.12", others: "c/virtualenvs/my-shop-ID-py3.9 c/virtualenvs/my-shop-AAAAAAAA-py3.13",
		},
		"Poetry's chosen": {
			files: files{
				"ws/pyproject.toml": shop, "ws/poetry.toml": "virtualenvs.path = '~/v'", "home/v/envs.toml": "[my-shop-ID]\nminor = '3.9'",
			},
			want: "home/v/my-shop-ID-py3.9", others: "home/v/my-shop-ID-py3.12",
		},
		"Pipenv":            {files: files{"ws/Pipfile": ""}, want: "home/.local/share/virtualenvs/ws-PIPID"},
		"Pipenv, by name":   {variables: "WORKON_HOME=~/v", files: files{"ws/Pipfile": "", "ws/.venv": "shop\n"}, want: "home/v/shop"},
		"Hatch":             {variables: "HATCH_DATA_DIR=BASE/h", files: files{"ws/pyproject.toml": shop}, want: "h/env/virtual/my-shop/ID/my-shop"},
		"Hatch, with path":  {files: files{"ws/hatch.toml": "envs.default.path = 'e'"}, want: "ws/e"},
		"pyenv":             {files: files{"ws/.python-version": "# old\n3.9\n"}, want: "home/.pyenv/versions/3.9.20", others: "home/.pyenv/versions/3.9.3"},
		"pyenv, by its own": {variables: "PYENV_ROOT=BASE/p PYENV_VERSION=a", files: files{"ws/.python-version": "b"}, want: "p/versions/a", others: "p/versions/b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			fill := strings.NewReplacer("BASE", s.base, "PIPID", pathID(s.root+"/Pipfile"), "ID", pathID(s.root)).Replace
			if strings.HasPrefix(name, "Hatch") {
				fill = strings.NewReplacer("BASE", s.base, "ID", hatchID(s.root)).Replace
			}
			s.environ = append(s.environ, "PATH="+s.base+"/nothing")
			s.environ = append(s.environ, strings.Fields(fill(c.variables))...)
			for path, text := range c.files {
				s.write(s.base, files{path: fill(text)})
			}
			for dir := range strings.FieldsSeq(fill(c.want + " " + c.others)) {
				s.write(s.base, files{dir + packages312 + "vendor.py": ""})
			}
			expect(t, "path", s.find().Path, s.base+"/"+fill(c.want))
		})
	}
}

func TestPythonPathComesFirstAndArchivesAreSearched(t *testing.T) {
	s := newFixture(t)
	packages := s.root + venvPackages
	s.write(packages, files{"old.egg": "", "easy-install.pth": "./old.egg\n./absent.egg\n"})
	s.write(s.base, files{"ws/libs/a.py": "", "target/a-1.dist-info/RECORD": ""})
	s.environ = append(s.environ, "PYTHONPATH=libs:"+s.base+"/target:"+s.base+"/absent:later")
	env := s.find()
	expect(t, "sources", env.Sources, []string{s.root + "/libs", s.root + "/later"})
	expect(t, "search paths", env.SearchPaths, []string{s.root + "/libs", s.base + "/target", s.root + "/later", packages, packages + "/old.egg"})
}

func TestTheProgramsOfAnEnvironmentAreNamed(t *testing.T) {
	s := newFixture(t)
	s.write(s.root, files{".venv" + packages312 + "a.py": "", ".venv/bin/python3": ""})
	testenv.Must(t, os.Symlink("python3", s.root+"/.venv/bin/python"))
	env := s.find()
	expect(t, "programs", []string{env.Bin.OS(), env.Python.OS()}, []string{s.root + "/.venv/bin", s.root + "/.venv/bin/python"})
}
