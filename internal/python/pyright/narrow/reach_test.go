package narrow_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"shadowlens/internal/python/pyright/narrow"
)

type sources = map[string]string

func parseAll(files sources) map[string]*narrow.Module {
	modules := map[string]*narrow.Module{}
	for file, source := range files {
		modules[file] = narrow.Parse(source)
	}
	return modules
}

func newProgram(files sources) *narrow.Program {
	return narrow.NewProgram([]string{"/w", "/w/src"}, parseAll(files))
}

// write returns the scope of giving a file a text.
func write(program *narrow.Program, file, source string) narrow.Scope {
	return narrow.Reach(program, program.With(parseAll(sources{file: source})), []string{file})
}

func TestAChangeReachesTheFilesThatCouldImportIt(t *testing.T) {
	files := sources{
		"/w/src/pkg/__init__.py": "from .core import A",
		"/w/src/pkg/core.py":     "from .base import B",
		"/w/src/pkg/base.py":     "",
		"/w/src/pkg/leaf.py":     "from .base import B",
		"/w/src/pkg/sub/deep.py": "from ..leaf import C\nfrom ........beyond import D",
		"/w/tests/test_a.py":     "import pkg, nearby",
		"/w/tests/nearby.py":     "",
		"/w/tools/run.py":        "import nearby, fast",
	}
	for _, c := range []struct{ file, reaches string }{
		{"/w/tests/test_a.py", ""},
		{"/w/tests/nearby.py", "tests/test_a.py"},
		{"/w/src/pkg/leaf.py", "src/pkg/sub/deep.py"},
		{"/w/src/pkg/core.py", "src/pkg/__init__.py tests/test_a.py"},
		{"/w/src/pkg/new.py", ""},
		{"/w/src/pkg/types.py", ""},
		{"/w/src/pkg/A.py", ""},
		{"/w/src/pkg/core/A.py", "src/pkg/__init__.py tests/test_a.py"},
		{"/w/nearby.py", "tests/test_a.py tools/run.py"},
		{"/w/fast.cpython-312-darwin.so", "tools/run.py"},
		{"/w/typings/pkg-stubs/leaf.pyi", "src/pkg/sub/deep.py tests/test_a.py"},
		{"/w/tests/__init__.py", "tests/nearby.py tests/test_a.py"},
		{"/w/src/pkg/sub/py.typed", "src/pkg/sub/deep.py"},
	} {
		want := narrow.Scope{Files: []string{c.file}}
		for file := range strings.FieldsSeq(c.reaches) {
			want.Files = append(want.Files, "/w/"+file)
		}
		slices.Sort(want.Files)
		if diff := cmp.Diff(want, write(newProgram(files), c.file, "x = 1")); diff != "" {
			t.Errorf("writing %s (-want +got):\n%s", c.file, diff)
		}
	}
}

func TestAChangeComesBackThroughALibraryThatRequiresIt(t *testing.T) {
	files := sources{"/w/alone.py": "", "/w/site.py": "", "/w/app.py": "import flask.views", "/w/werkzeug/__init__.py": ""}
	program := newProgram(files).WithDependants(map[string][]string{"werkzeug": {"flask"}})
	scope := write(program, "/w/werkzeug/__init__.py", "x = 1")
	if want := []string{"/w/app.py", "/w/werkzeug/__init__.py"}; scope.All || !slices.Equal(scope.Files, want) {
		t.Errorf("got %+v, want %v", scope, want)
	}
}

func TestWhatPyrightOrTheStandardLibraryMayImportReachesEverything(t *testing.T) {
	files := sources{"/w/alone.py": "", "/w/lib.py": "", "/w/deep/__builtins__.pyi": "from lib import *"}
	program := newProgram(files)
	for _, file := range []string{
		"/w/__builtins__.pyi", "/w/any/builtins.pyi", "/w/lib.py", "/w/typing.py", "/w/src/enum.py", "/w/collections/abc.py",
		"/w/typings/typing_extensions.pyi", "/w/os-stubs/path.pyi", "/w/typeshed/stdlib/re.pyi",
	} {
		if scope := write(program, file, "x = 1"); !scope.All || !slices.Contains(scope.Files, "/w/alone.py") {
			t.Errorf("writing %s gave %+v, want everything", file, scope)
		}
	}
	if scope := narrow.Reach(newProgram(files), narrow.NewProgram([]string{"/w"}, parseAll(files)), nil); !scope.All {
		t.Errorf("changing the roots gave %+v, want everything", scope)
	}
}

func TestOnlyAnEditThatShowsOutsideReachesImporters(t *testing.T) {
	const f = "def f(a) -> int:\n    "
	for _, c := range []struct {
		name, before, after string
		shows               bool
	}{
		{"line ends", "x = 1\ny = 2\n", "x = 1\r\ny = 2", false},
		{"a body that ends deeper", f + "g()\nx = 1", f + "if a:\n        g()\nx = 1", false},
		{"a one-line body", "def f() -> int: return 1", "def f() -> int: g(); return 2", false},
		{"a conditional function", "if a:\n  def f() -> int:\n    g()", "if a:\n  def f() -> int:\n    h()", false},
		{"a raise under a condition", f + "if a: raise A", f + "if a: raise B", false},
		{"a kept directive", f + "g()  # type: ignore", f + "h()\n    g()  # type: ignore", false},
		{"a kept import", f + "import os\n    g()", f + "import os\n    h()", false},
		{"a variable's docstring", "x = 1\n'old'", "x = 1\n'new'", false},
		{"an ignored line", f + "g()", f + "g()  # type: ignore", false},
		{"a store outside a class", f + "g()", f + "a.x = 1", false},
		{"an ignored file", "x = 1", "# type: ignore\nx = 1", true},
		{"a directive behind a comment", "x = 1 # a", "x = 1 # a # pyright: basic", true},
		{"a directive that leaves its line", f + "g() # pyright: basic\n    h()", f + "g()\n    # pyright: basic\n    h()", true},
		{"a coding line", "# coding: utf-8", "# coding: latin-1", true},
		{"a docstring that appears", "class C:\n x = 1", "class C:\n 'doc'\n x = 1", true},
		{"an f-string for a docstring", "f'{(x := 1)}'", "f'{(x := 2)}'", true},
		{"a default", "def f(a=1) -> int: g()", "def f(a=2) -> int: g()", true},
		{"a decorator", "@a\n" + f + "g()", "@b\n" + f + "g()", true},
		{"a function in an unsealed one", "def o():\n def f() -> int: g()", "def o():\n def f() -> int: h()", true},
		{"a deleted attribute", "class C:\n " + f + "g()", "class C:\n " + f + "del a.x", true},
		{"a body of pass", f + "g()", f + "pass", true},
		{"a bracketed ellipsis", f + "g()", f + "(...)", true},
		{"an inner generator", f + "def g(): yield\n    h()", f + "return 1\n    def g(): yield", false},
		{"an inner generator of a coroutine", "async " + f + "def g(): yield\n    h()", "async " + f + "return 1\n    def g(): yield", true},
		{"an alias from typing", f + "from typing import Final as A", f + "from typing import Final as B", true},
		{"a new syntax error", f + "g()", f + "g(1 2)", true},
		{"an old syntax error", f + "g(1 2)", f + "g()", true},
	} {
		scope := write(newProgram(sources{"/w/lib.py": c.before, "/w/use.py": "import lib"}), "/w/lib.py", c.after)
		if shows := slices.Contains(scope.Files, "/w/use.py"); shows != c.shows {
			t.Errorf("%s: reaches the importer is %v, want %v", c.name, shows, c.shows)
		}
	}
}

func TestAModuleWithUnknownImportsIsReachedByAnyChangeThatShows(t *testing.T) {
	for _, source := range []string{"x = (", "import " + strings.Repeat("a.", 5000) + "a"} {
		program := newProgram(sources{"/w/lib.py": "", "/w/odd.py": source})
		if got := write(program, "/w/lib.py", "x = 1").Files; len(got) != 2 {
			t.Errorf("a new variable reached %v, want both files", got)
		}
		if got := write(program, "/w/lib.py", "# note").Files; len(got) != 1 {
			t.Errorf("a comment reached %v, want only its file", got)
		}
	}
}

func TestProgramsBuiltByManyChangesEachKeepTheirOwnFiles(t *testing.T) {
	live := map[string]bool{"/w/lib.py": true}
	program := newProgram(sources{"/w/lib.py": ""})
	var group errgroup.Group
	group.SetLimit(4)
	for i := range 700 {
		file := fmt.Sprintf("/w/m%d.py", i*7%400)
		changes := map[string]*narrow.Module{file: nil}
		delete(live, file)
		switch i % 3 {
		case 0:
			changes[file], live[file] = narrow.Parse("import lib"), true
		case 1:
			changes[file] = narrow.Parse("import other")
		}
		program = program.With(changes)
		snapshot, want := program, slices.Sorted(maps.Keys(live))
		group.Go(func() error {
			if diff := cmp.Diff(want, write(snapshot, "/w/lib.py", "x = 1").Files); diff != "" {
				return fmt.Errorf("after change %d (-want +got):\n%s", i, diff)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}
