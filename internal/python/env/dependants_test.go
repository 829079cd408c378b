package env

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func TestDependantsFollowRequirementsButNotExtrasOrEditables(t *testing.T) {
	site := t.TempDir()
	for name, content := range map[string]string{
		"Web_Kit-1.0.dist-info/METADATA":       "Name: Web-Kit\nRequires-Dist: Base.Lib>=2\nRequires-Dist: docs; extra == 'docs'\n",
		"Web_Kit-1.0.dist-info/RECORD":         "webkit/__init__.py,,\nwebkit/app.py,,\n__pycache__/x.pyc,,\n../../bin/web,,\n",
		"plugin-2.dist-info/METADATA":          "Requires-Dist: web-kit\n",
		"base_lib-2.dist-info/top_level.txt":   "base\n",
		"member-0.1.dist-info/METADATA":        "Requires-Dist: base-lib\n",
		"member-0.1.dist-info/direct_url.json": `{"dir_info": {"editable": true}}`,
	} {
		testenv.WriteFile(t, filepath.Join(site, name), content)
	}
	users := []string{"plugin", "web_kit", "webkit"}
	want := map[string][]string{"base": users, "base_lib": users, "web_kit": {"plugin"}, "webkit": {"plugin"}}
	if diff := cmp.Diff(want, dependants([]fspath.Abs{fspath.FromOS(site)})); diff != "" {
		t.Error(diff)
	}
}
