package mypy

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/trust"
	"shadowlens/internal/vfs"
)

func TestMain(m *testing.M) {
	proc.BecomeConfined()
	os.Exit(m.Run())
}

type fixture struct {
	*testing.T
	caller check.Env
	runner *check.Runner
}

func newFixture(t *testing.T, files map[string]string) fixture {
	t.Helper()
	top := fspath.FromOS(testenv.TempDir(t))
	root := top.Child("project")
	testenv.MakeVenv(t, root.Child(".venv").OS(), "mypy")
	for path, content := range files {
		testenv.WriteFile(t, root.Resolve(path).OS(), content)
	}
	environ := []string{"HOME=" + top.OS()}
	testenv.Must(t, trust.Grant(environ, root))
	checker := New(env.NewFinder())
	workspace := project.Project{Root: root, Config: config.Default(), Files: python.Language().Files.Merge(checker.Spec().Files)}
	runner := check.NewRunner(checker, top, zerolog.New(zerolog.NewTestWriter(t)))
	t.Cleanup(runner.Stop)
	tools := toolchain.NewFinder(nil).Find(environ, root, workspace.Config)
	return fixture{t, check.Env{Project: workspace, Environ: environ, Tools: tools}, runner}
}

func (f fixture) disk() *vfs.Snapshot {
	snapshot, err := new(vfs.Scanner).Scan(f.Context(), f.caller.Project)
	testenv.Must(f, err)
	return snapshot
}

// job replaces some text in a file.
func (f fixture) job(file, old, replacement string) *check.Job {
	before := f.disk()
	path := f.caller.Root.Resolve(file)
	content := strings.Replace(before.Tree().Content(path), old, replacement, 1)
	after := before.With([]vfs.Edit{{Path: path, File: vfs.NewFile(content, false)}})
	revision := finding.NewRevision(fspath.Rel(file), fspath.Rel(file), before.Tree().Content(path), content, python.Anchors)
	return &check.Job{Env: f.caller, Before: before, After: after, Changed: []fspath.Abs{path}, Revisions: []*finding.Revision{revision}}
}

// expect checks a job at both depths, which must agree.
func (f fixture) expect(title string, job *check.Job, introduced int, isServed bool) {
	f.Helper()
	quick, err := f.runner.Check(f.Context(), job)
	testenv.Must(f, err)
	job.Depth = api.ImportBound
	exact, err := f.runner.Check(f.Context(), job)
	testenv.Must(f, err)
	if diff := cmp.Diff(exact.Difference, quick.Difference); diff != "" {
		f.Errorf("%s (-plain +served):\n%s", title, diff)
	}
	if len(exact.Introduced) != introduced || quick.Narrowed != isServed || exact.Narrowed {
		f.Errorf("%s: served is %t, and it introduces %+v; want %t and %d", title, quick.Narrowed, exact.Introduced, isServed, introduced)
	}
}

const (
	library = `from dataclasses import dataclass
from typing import Final

LIMIT: Final = 1


@dataclass
class Book:
    title: str


class Shelf:
    __slots__ = ("size",)

    def __init__(self) -> None:
        self.size = 1


def total(price: int) -> int:
    return price
`
	application = `from typing import Literal

from lib import LIMIT, Book, Shelf, total

one: Literal[1] = LIMIT
size = Shelf().size
old: str = 1


def run() -> None:
    Book("a").title = "b"
    total("x")  # type: ignore[arg-type]
    total(3)
`
)

func TestTheServerAgreesWithAPlainRunOrLeavesTheChangeToOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{
		"mypy.ini": "[mypy]\nstrict = True\n",
		"lib.py":   library,
		"app.py":   application,
		"far.py":   "import app\n\ncount: int = app.size\n",
	})
	f.runner.Prefetch(f.Context(), f.caller, f.disk())
	for _, c := range []struct {
		title, file, old, replacement string
		introduced                    int
		isServed                      bool
	}{
		{"a body", "lib.py", "return price", "return ''", 1, true},
		{"a signature", "lib.py", "price: int", "price: int, tax: int", 2, true},
		{"an inferred type, two modules on", "lib.py", "size = 1", "size = ''", 1, true},
		{"a constant", "lib.py", "Final = 1", "Final = 2", 1, true},
		{"a decorator's argument", "lib.py", "@dataclass", "@dataclass(frozen=True)", 1, true},
		{"an import that does not resolve", "far.py", "import app", "import absent, app", 1, true},
		{"a comment that is no longer needed", "lib.py", "price: int) -> int:\n    return price", "price: object) -> int:\n    return 1", 1, false},
		{"a new cycle", "lib.py", "\nLIMIT", "import app\n\nSIZE = app.size\nLIMIT", 1, false},
		{"modules that are not loaded", "far.py", "import app", "import app, json\n\njson.dumps()", 1, true},
		{"a syntax error", "lib.py", "return price", "return price +", 1, false},
		{"a new file", "new.py", "", "x: int = ''\n", 1, false},
		{"a setting", "mypy.ini", "True", "True\ndisable_error_code = assignment", 0, false},
	} {
		f.expect(c.title, f.job(c.file, c.old, c.replacement), c.introduced, c.isServed)
	}

	testenv.WriteFile(t, f.caller.Root.Child("lib.py").OS(), strings.Replace(library, "-> int", "-> object", 1))
	f.expect("the disk has moved", f.job("app.py", "total(3)", "total(3) + 1"), 1, true)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = f.runner.Check(ended, f.job("app.py", "total(3)", "total(4)")) // the reply may or may not be in time
	f.expect("an abandoned reply is not taken for the next", f.job("app.py", "total(3)", "total()"), 1, true)

	f.runner.Process().Stop()
	f.expect("the server has died", f.job("app.py", "total(3)", "total(None)"), 1, false)
}

func TestAPluginImportsThePatchedProjectThroughAnEditableInstall(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3.12/site-packages/"
	f := newFixture(t, map[string]string{
		"mypy.ini":        "[mypy]\nplugins = orm\nfiles = views.py\n",
		"src/settings.py": "BANNED = 'eval'\n",
		"views.py":        "len('')\n",
		site + "orm.py": `import settings
from mypy.plugin import Plugin

def refuse(ctx):
    ctx.api.fail("Banned", ctx.context)
    return ctx.default_return_type

class Banning(Plugin):
    def get_function_hook(self, fullname):
        return refuse if fullname == "builtins." + settings.BANNED else None

def plugin(version):
    return Banning
`,
	})
	testenv.WriteFile(t, f.caller.Root.Resolve(site+"project.pth").OS(), f.caller.Root.Child("src").OS())
	f.runner.Prefetch(f.Context(), f.caller, f.disk())
	f.expect("a setting that only the plugin reads", f.job("src/settings.py", "eval", "len"), 1, false)
}
