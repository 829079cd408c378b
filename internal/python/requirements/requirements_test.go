package requirements

import (
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

func TestEveryFormatIsRead(t *testing.T) {
	for _, c := range []struct{ path, content, want string }{
		{"/pyproject.toml", `
			[project]
			dependencies = ["A_b[x] >= 1"]
			optional-dependencies.fast = ["c"]
			[dependency-groups]
			dev = ["d", {include-group = "e"}]
			[tool.poetry.dependencies]
			python = "^3.12"
			f = "^1"
			[tool.poetry.group.test.dependencies]
			g = "*"`, "a-b[x]>=1 c d f^1 g"},
		{"/pyproject.toml", "[project", ""},
		{"/Pipfile", "[packages]\na = '*'", "a"},
		{"/dev-requirements.txt", "# a\n-r b.txt\nc==1 \\\n  --hash=sha256:0\nd # e\n./f\nhttps://example.org/g.zip\n", "c==1 d"},
		{"/requirements/base.in", "a\r\nb; python_version < '3'\r\n", "a b;python_version<'3'"},
		{"/notes.txt", "a\n", ""},
		{"/setup.cfg", "[options]\ninstall_requires =\n  a>=1\n\n  b\npackages =\n  c\n[options.extras_require]\nx = d\n", "a>=1 b d"},
		{"/setup.py", `setup(name="a", install_requires=["b>=1"], extras_require={"c": ["d"]}, packages=["e"])`, "b>=1 d"},
	} {
		got := lists.Map(Read(fspath.Abs(c.path), c.content), func(r Requirement) string { return r.Name + r.Terms })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s declares %q, want %q", c.path, got, c.want)
		}
	}
}

func TestAPackageIsMatchedWithItsModules(t *testing.T) {
	for _, c := range []struct {
		name, imported string
		want           int
	}{
		{"tenacity", "tenacity.wait", 1},
		{"tenacity", "tenacty", 0},
		{"Flask-Login", "flask_login", 1},
		{"Flask-Login", "flask", 0},
		{"python-slugify", "slugify", 1},
		{"Pillow", "PIL.Image", 1},
		{"Pillow", "pillow", 0},
		{"ruamel.yaml", "ruamel.yaml.YAML", 2},
	} {
		if got := newRequirement(c.name, "").Match(strings.Split(c.imported, ".")); got != c.want {
			t.Errorf("%s matches %d parts of %s, want %d", c.name, got, c.imported, c.want)
		}
	}
}

func TestOnlyPlainBoundsAreKnownToBeMet(t *testing.T) {
	for terms, want := range map[string]bool{
		"": true, "==2.10.0": true, ">=2.9,<3": true, "!=2.9": true, "(<=2.10);os_name=='nt'": true,
		">2.10": false, "!=2.10": false, "==2.1": false, "[extra]": false, "@https://example.org": false, ">=2rc1": false,
	} {
		if got := (Requirement{Terms: terms}).IsMetBy("2.10"); got != want {
			t.Errorf("2.10 meets %q: got %v", terms, got)
		}
	}
}
