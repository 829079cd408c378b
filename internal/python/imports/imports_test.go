package imports_test

import (
	"slices"
	"testing"

	"shadowlens/internal/python/imports"
)

func newGraph(sources map[string]string) *imports.Graph {
	modules := map[string]*imports.Module{}
	for file, source := range sources {
		modules[file] = imports.Parse(source)
	}
	return imports.NewGraph([]string{"/w"}, modules)
}

// The tests of narrow.Reach hold the rules for layouts, stubs and libraries.
func TestTheClosureFollowsAnyEditToIndirectImporters(t *testing.T) {
	before := newGraph(map[string]string{
		"/w/lib.py":      "def f() -> int: return 1",
		"/w/app.py":      "def main() -> None:\n    import lib",
		"/w/test_app.py": "from app import main",
		"/w/other.py":    "import os",
	})
	after := before.With(map[string]*imports.Module{"/w/lib.py": imports.Parse("def f() -> int: return 2")})
	files, all := imports.Closure(before, after, []string{"/w/lib.py"})
	if want := []string{"/w/app.py", "/w/lib.py", "/w/test_app.py"}; all || !slices.Equal(files, want) {
		t.Errorf("got %v and all=%t, want %v", files, all, want)
	}
}

func TestTheClosureFollowsAnImportThatSpellsInit(t *testing.T) {
	graph := newGraph(map[string]string{
		"/w/pkg/__init__.py": "",
		"/w/pkg/local.py":    "from __init__ import f",
		"/w/pkg/other.py":    "from .absent import f",
		"/w/pkg/relative.py": "from .__init__ import f",
	})
	files, _ := imports.Closure(graph, graph, []string{"/w/pkg/__init__.py"})
	if want := []string{"/w/pkg/__init__.py", "/w/pkg/local.py", "/w/pkg/relative.py"}; !slices.Equal(files, want) {
		t.Errorf("got %v, want %v", files, want)
	}
}

func TestTheImportersOfANameAreThoseThatCanSeeIt(t *testing.T) {
	for source, want := range map[string]bool{
		"from a.b import name": true, "from a.b import *": true, "import a.b": true, "import a.b as c": true,
		"from a.b import other": false, "from a.b.c import other": false,
	} {
		files := slices.Collect(newGraph(map[string]string{"/w/use.py": source}).ImportersOfName(imports.Spelling{Key: "a/b"}, "name"))
		if got := len(files) > 0; got != want {
			t.Errorf("%q is an importer: %t, want %t", source, got, want)
		}
	}
}

func TestOnlyAnImportOrARootLeadsIntoADirectory(t *testing.T) {
	graph := newGraph(map[string]string{"/w/app.py": "import data.train\nfrom . import assets", "/w/broken.py": "x = '\nimport fonts"})
	graph = graph.WithDependants(map[string][]string{"plugins": {"host"}})
	for dir, want := range map[string]bool{
		"/w": true, "/w/data": true, "/w/data/train": true, "/w/data-stubs": true, "/w/assets": true, "/w/fonts": true,
		"/w/json": true, "/w/plugins/any": true,
		"/w/runs": false, "/w/data/test": false,
	} {
		if got := graph.MayEnter(dir); got != want {
			t.Errorf("%s: got %t", dir, got)
		}
	}
}

func TestAnImportReadsOnlyTheModulesThatItBindsOrTakesFrom(t *testing.T) {
	for source, want := range map[string]bool{
		"import a": true, "import a.b": true, "from a import b": true, "from a import *": true, "from . import b": true,
		"from a.b import c": false, "from .b import c": false, "import a.b as c": false,
	} {
		graph := newGraph(map[string]string{"/w/a/__init__.py": "", "/w/a/b.py": "", "/w/a/use.py": source})
		if files, _ := imports.Readers(graph, graph, []string{"/w/a/__init__.py"}); len(files) > 0 != want {
			t.Errorf("%q: an edit to the package has the readers %q", source, files)
		}
		without := graph.With(map[string]*imports.Module{"/w/a/__init__.py": nil})
		if files, _ := imports.Readers(graph, without, []string{"/w/a/__init__.py"}); !slices.Contains(files, "/w/a/use.py") {
			t.Errorf("%q: the package's removal has the readers %q", source, files)
		}
	}
}
