package project

import (
	"path/filepath"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func TestTheRootIsTheUVWorkspaceOrTheNearestProject(t *testing.T) {
	python := FileTypes{Projects: []string{"pyproject.toml", "pyrightconfig.json"}}
	top := fspath.FromOS(testenv.TempDir(t))
	for name, content := range map[string]string{
		"uv/pyproject.toml":   "[tool.uv.workspace]\nmembers = ['*']\nexclude = ['apart']\n",
		"uv/a/pyproject.toml": "", "uv/apart/pyproject.toml": "", "uv/tree/.git": "",
		"mono/.git": "", "jj/.jj": "", "mono/api/pyrightconfig.json": "", "pyproject.toml": "",
	} {
		testenv.WriteFile(t, filepath.Join(top.OS(), name), content)
	}
	for start, want := range map[string]string{
		"uv/a/src": "uv", "uv/apart/src": "uv/apart", "uv/tree/src": "uv/tree", "mono/api/new/dir": "mono/api", "mono/docs": "mono",
		"loose/src": "loose", "jj/src": "jj", "elsewhere": "",
	} {
		if got := top.Display(FindRoot(top.Resolve(start), top, python, top, top+"/loose")); got != want {
			t.Errorf("the root of %s is %q, want %q", start, got, want)
		}
	}
}
