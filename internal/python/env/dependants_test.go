package env

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func TestDependantsFollowRequirementsButNotThoseOfEditables(t *testing.T) {
	site := t.TempDir()
	for name, content := range map[string]string{
		"Web_Kit-1.0.dist-info/METADATA":       "Name: Web-Kit\nRequires-Dist: Base.Lib>=2\nRequires-Dist: docs; extra == 'docs'\n",
		"Web_Kit-1.0.dist-info/RECORD":         "webkit/__init__.py,,\nwebkit/app.py,,\n__pycache__/x.pyc,,\n../../bin/web,,\n",
		"plugin-2.dist-info/METADATA":          "Requires-Dist: web-kit\n",
		"old-1.egg-info/requires.txt":          "plugin>=2\n\n[fast]\nspeed\n",
		"base_lib-2.dist-info/top_level.txt":   "base\n",
		"member-0.1.dist-info/METADATA":        "Requires-Dist: base-lib\n",
		"member-0.1.dist-info/direct_url.json": `{"dir_info": {"editable": true}}`,
	} {
		testenv.WriteFile(t, filepath.Join(site, name), content)
	}
	users := []string{"old", "plugin", "web_kit", "webkit"}
	want := map[string][]string{
		"base": users, "base_lib": users, "web_kit": {"old", "plugin"}, "webkit": {"old", "plugin"}, "plugin": {"old"},
		"docs": {"web_kit", "webkit"}, "speed": {"old"},
	}
	if diff := cmp.Diff(want, dependants(readDistributions([]fspath.Abs{fspath.FromOS(site)}))); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditableInstallHasTheModulesOfItsSource(t *testing.T) {
	s := newFixture(t)
	s.write(s.root, files{"src/core/__init__.py": "", "libs/hooked.py": ""})
	s.write(s.root+venvPackages, files{
		"plug-1.dist-info/METADATA":    "Requires-Dist: shop-core\nRequires-Dist: shop-hook; extra == 'shop'\n",
		"shop_core-1.dist-info/RECORD": "shop_core.pth,,\n", "shop_core.pth": "BASE/ws/src\n",
		"shop_hook-1.dist-info/direct_url.json": `{"url": "file://BASE/ws/libs", "dir_info": {"editable": true}}`,
	})
	env := s.find()
	expect(t, "dependants", slices.Concat(env.Dependants["core"], env.Dependants["hooked"]), []string{"plug", "plug"})
	expect(t, "own modules", env.Own, []string{"hooked", "shop_hook"})
}
