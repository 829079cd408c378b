package pyright

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

const installed = ".venv/lib/python3.12/site-packages/"

// worktree writes a wide project with an environment of its own, whose packages look as uv would have linked them.
func worktree(t *testing.T, changes map[string]string) *editor {
	t.Helper()
	e := &editor{root: fspath.Abs(testenv.TempDir(t))}
	files := map[string]string{
		"pyrightconfig.json": "{}", ".venv/pyvenv.cfg": "version = 3.12.0\n",
		installed + "dep/__init__.py": "from .a.b import rate as rate\n", installed + "dep/a/b.py": "rate = 1\n",
		installed + "_finder.py": "ROOT = '" + e.root.OS() + "'\n",
		"lib.py":                 fmt.Sprintf(sizeModule, "int"),
		"app.py":                 "from lib import size\nsize + 1\nsize + ''\n",
		"main.py":                "import app\n",
		"optional.py":            "import plugin\nimport data\n",
		"priced.py":              "from dep import rate\nrate + 1\n" + padding,
	}
	maps.Copy(files, changes)
	for name, text := range files {
		if text != deleted {
			e.write(t, name, text)
		}
	}
	for _, name := range []fspath.Rel{installed + "dep/__init__.py", installed + "dep/a/b.py"} {
		if _, isChanged := changes[string(name)]; !isChanged {
			testenv.Must(t, os.Chtimes(e.root.Join(name).OS(), time.Time{}, time.Unix(1e9, 0)))
		}
	}
	return e
}

// loaded starts a session, and returns the files whose findings it knows before it has checked any.
func (e *editor) loaded(t *testing.T, runtimeDir fspath.Abs) []fspath.Rel {
	t.Helper()
	e.start(t, runtimeDir)
	return lists.Union(lists.Map(slices.Collect(maps.Keys(e.stateOf(e.disk).Findings)), e.disk.snapshot.Rel))
}

// storeBaseline returns a runtime directory that holds the baseline of a worktree.
func (e *editor) storeBaseline(t *testing.T) fspath.Abs {
	t.Helper()
	testenv.NeedsTools(t, "pyright-langserver")
	runtimeDir := fspath.Abs(testenv.TempDir(t))
	e.start(t, runtimeDir)
	e.prefetch(t)
	e.runner.Stop()
	return runtimeDir
}

func TestAStoredBaselineServesWhereNothingThatAFileImportsDiffers(t *testing.T) {
	t.Parallel()
	runtimeDir := worktree(t, nil).storeBaseline(t)
	all := []fspath.Rel{"app.py", "lib.py", "main.py", "optional.py", "priced.py"}
	for name, c := range map[string]struct {
		changes map[string]string
		want    []fspath.Rel
	}{
		"the same code":        {nil, all},
		"an edited module":     {map[string]string{"lib.py": "size: str\n"}, []fspath.Rel{"optional.py", "priced.py"}},
		"a dropped import":     {map[string]string{"app.py": ""}, []fspath.Rel{"lib.py", "optional.py", "priced.py"}},
		"a removed module":     {map[string]string{"lib.py": deleted}, []fspath.Rel{"optional.py", "priced.py"}},
		"a new module":         {map[string]string{"plugin.py": ""}, []fspath.Rel{"app.py", "lib.py", "main.py", "priced.py"}},
		"a new directory":      {map[string]string{"data/a.txt": ""}, []fspath.Rel{"app.py", "lib.py", "main.py", "priced.py"}},
		"new built-ins":        {map[string]string{"__builtins__.pyi": ""}, nil},
		"other settings":       {map[string]string{"pyrightconfig.json": `{"pythonPlatform": "Windows"}`}, nil},
		"another package":      {map[string]string{installed + "plugin.py": ""}, nil},
		"an edited package":    {map[string]string{installed + "dep/a/b.py": "rate = a\n"}, nil},
		"another Python":       {map[string]string{".venv/pyvenv.cfg": "version = 3.11.0\n"}, nil},
		"a root with its name": {map[string]string{"__init__.py": ""}, nil},
	} {
		e := worktree(t, c.changes)
		if got := e.loaded(t, runtimeDir); !slices.Equal(got, c.want) {
			t.Errorf("%s: the findings of %q are known, want those of %q", name, got, c.want)
		}
		e.runner.Stop()
	}

	e := worktree(t, nil)
	e.start(t, runtimeDir)
	e.expect(t, "lib.py", fmt.Sprintf(sizeModule, "bytes | str"), "+app.py:2", "+app.py:3", "-app.py:3")
	if e.steps[0] != "Checking the patch 2" {
		t.Errorf("the steps were %q", e.steps)
	}
}

func TestNoBaselineIsStoredOfPackagesThatHaveChangedSince(t *testing.T) {
	t.Parallel()
	testenv.NeedsTools(t, "pyright-langserver")
	runtimeDir := fspath.Abs(testenv.TempDir(t))
	// Nothing looks for an edit in a package that only another package imports.
	e := worktree(t, map[string]string{installed + "dep/a/b.py": "from far import rate as rate\n", installed + "far/__init__.py": "rate = 1\n"})
	e.start(t, runtimeDir)
	e.expect(t, "priced.py", "from dep import rate\nrate + 2\n"+padding)
	e.write(t, installed+"far/__init__.py", "rate = ''\n")
	e.prefetch(t)
	// Nor does a return to the same settings make the old findings new.
	for _, settings := range []string{`{"pythonPlatform": "Windows"}`, "{}"} {
		e.write(t, "pyrightconfig.json", settings)
		e.prefetch(t)
	}
	e.runner.Stop()
	if got := e.loaded(t, runtimeDir); len(got) > 0 {
		t.Errorf("the findings of %q are known", got)
	}
}

func TestASmallProjectStoresNothing(t *testing.T) {
	t.Parallel()
	e := worktree(t, map[string]string{"priced.py": ""})
	if got := e.loaded(t, e.storeBaseline(t)); len(got) > 0 {
		t.Errorf("the findings of %q are known", got)
	}
}

func TestAStoredBaselineIsNotUsedOnceAnImportRootHasGone(t *testing.T) {
	t.Parallel()
	files := map[string]string{"pyrightconfig.json": `{"extraPaths": ["plugins/*"]}`, "plugins/a/tax.py": "", "main.py": "import lib, tax\n"}
	runtimeDir := worktree(t, files).storeBaseline(t)
	if got := worktree(t, files).loaded(t, runtimeDir); !slices.Contains(got, "main.py") {
		t.Errorf("under the same import roots, only the findings of %q are known", got)
	}
	files["plugins/a/tax.py"] = deleted
	e := worktree(t, files)
	e.start(t, runtimeDir)
	e.expect(t, "main.py", "import lib, tax\nprint(lib)\n")
}
