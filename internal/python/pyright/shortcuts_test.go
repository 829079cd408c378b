package pyright

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

// editor sends edits to one warm session, with no background work between them.
type editor struct {
	*session
	root   fspath.Abs
	runner *check.Runner
	// steps holds the progress of the latest check, as in "Checking the patch 2", with the number of files.
	steps []string
	// adjust, if set, changes each job before it is checked.
	adjust func(*check.Job)
}

// exposed lets a test see the session that a runner opens.
type exposed struct {
	check.Checker
	editor *editor
}

func (x exposed) Open(host check.Host) check.Session {
	x.editor.session = x.Checker.Open(host).(*session)
	return x.editor.session
}

func newEditor(t *testing.T, settings string, files map[string]string) *editor {
	t.Helper()
	t.Parallel()
	testenv.NeedsTools(t, "pyright-langserver")
	e := &editor{root: fspath.Abs(testenv.TempDir(t))}
	e.write(t, "pyrightconfig.json", settings)
	for name, text := range files {
		e.write(t, name, text)
	}
	e.start(t, fspath.Abs(testenv.TempDir(t)))
	e.prefetch(t)
	return e
}

// start gives the editor a new session, with its server.
func (e *editor) start(t *testing.T, runtimeDir fspath.Abs) {
	t.Helper()
	e.runner = check.NewRunner(exposed{New(Standard(), env.NewFinder()), e}, runtimeDir, zerolog.Nop())
	t.Cleanup(e.runner.Stop)
	caller, disk := scanned(t, e.root)
	testenv.Must(t, e.runner.Warm(t.Context(), caller, disk))
}

func (e *editor) prefetch(t *testing.T) {
	t.Helper()
	caller, disk := scanned(t, e.root)
	e.runner.Prefetch(t.Context(), caller, disk)
}

func (e *editor) write(t *testing.T, name, text string) {
	t.Helper()
	testenv.WriteFile(t, e.root.Join(fspath.Rel(name)).OS(), text)
}

// deleted is the text of a file that is not there.
const deleted = "-"

// expect checks a file's new text. Each wanted entry is the start of a difference, as in "+app.py:2 message".
func (e *editor) expect(t *testing.T, name, text string, want ...string) {
	t.Helper()
	caller, disk := scanned(t, e.root)
	path := e.root.Join(fspath.Rel(name))
	e.steps = nil
	edit, newName := vfs.Edit{Path: path, File: vfs.NewFile(text, false)}, fspath.Rel(name)
	if text == deleted {
		edit.File = nil
		newName = ""
	}
	job := &check.Job{
		Env: caller, Mode: config.Standard, Changed: []fspath.Abs{path},
		Before: disk, After: disk.With([]vfs.Edit{edit}),
		Revisions: []*finding.Revision{
			finding.NewRevision(fspath.Rel(name), newName, disk.Tree().Content(path), text, python.Language().Anchors),
		},
		Progress: func(step string, done, total int) {
			if done == 0 && total > 0 {
				e.steps = append(e.steps, fmt.Sprint(step, " ", total))
			}
		},
	}
	if e.adjust != nil {
		e.adjust(job)
	}
	result, err := e.runner.Check(t.Context(), job)
	testenv.Must(t, err)
	var got []string
	for i, findings := range [][]finding.Finding{result.Introduced, result.Fixed} {
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%c%s:%d %s", "+-"[i], f.File, f.Range.StartLine, f.Message))
		}
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) || len(result.Commands) > 0 {
		t.Errorf("%s as\n%s\ngot %q, want %q; the failed commands are %v", name, text, got, want, result.Commands)
	}
}

func (e *editor) expectCopies(t *testing.T, want bool) {
	t.Helper()
	if got := len(e.backend.copies) > 0; got != want {
		t.Errorf("copies were checked: %t, want %t", got, want)
	}
}

// Pyright keeps these two answers on the types of other modules, under the qualified name of the edited class.
func TestACopyIsNotMistakenForAnEarlierVersion(t *testing.T) {
	const (
		protocol = "from typing import Protocol\nclass P(Protocol):\n    def %s(self) -> int: ...\np: P = 1\n"
		inferred = "from lib import size_of\nclass C:\n    size: %s\nn = size_of(C()) + 1\n"
	)
	e := newEditor(t, "{}", map[string]string{
		"lib.py": "def size_of(x): return x.size\nclass C: ...\n",
		"a.py":   fmt.Sprintf(protocol, "bit_length"),
		"b.py":   fmt.Sprintf(inferred, "int"),
	})
	e.expect(t, "a.py", fmt.Sprintf(protocol, "bit_count"))
	e.expect(t, "a.py", fmt.Sprintf(protocol, "bit_weight"), "+a.py:4")
	e.expect(t, "b.py", fmt.Sprintf(inferred, "float"))
	e.expect(t, "b.py", fmt.Sprintf(inferred, "str"), "+b.py:4")
	e.expectCopies(t, true)

	e.expect(t, "b.py", "import lib\nclass C: ...\nc: C = lib.C()\n", `+b.py:3 Type "lib.C" is not assignable to declared type "b.C"`)
	e.expectCopies(t, true)
}

func TestNoCopyIsCheckedThatCouldDifferFromItsFile(t *testing.T) {
	const node = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from tree import add\nclass Node:\n    def join(self) -> None:\n        add(%s)\n"
	e := newEditor(t, `{"strict": ["careful.py"]}`, map[string]string{
		"node.py":    fmt.Sprintf(node, "Node()"),
		"tree.py":    "from node import Node\ndef add(n: Node) -> None: ...\n",
		"careful.py": "", "lib.py": "size = 1\n", "app.py": "",
	})
	e.expect(t, "node.py", fmt.Sprintf(node, "self"))
	e.expectCopies(t, false)
	e.expect(t, "careful.py", "import os\n", "+careful.py:1")
	e.expectCopies(t, false)

	e.expect(t, "lib.py", "size = ''\n")
	e.expectCopies(t, true)
	e.write(t, "lib.py", "size = ''\n")
	e.expect(t, "app.py", "from lib import size\nn = size + 1\n", "+app.py:2")
	e.expectCopies(t, false)
}

func TestACopySeesNoStaleBuiltIns(t *testing.T) {
	e := newEditor(t, "{}", map[string]string{"__builtins__.pyi": "from lib import size as size\n", "lib.py": "size = 1\n", "app.py": ""})
	e.write(t, "lib.py", "size = ''\n")
	e.expect(t, "app.py", "n = size + 1\n", "+app.py:1")
	e.write(t, "__builtins__.pyi", "size: None\n")
	e.expect(t, "app.py", "n = size + ''\n", "+app.py:1")
}

// Pyright infers no result from a call's arguments in a typed package that only the interpreter's search path names.
func TestACopyInATypedPackageIsInferredAsItsFileIs(t *testing.T) {
	const module = "def same(x): return x\nn = same('') + 1\n"
	e := newEditor(t, "{}", map[string]string{
		".venv/pyvenv.cfg": "version = 3.12.0\n",
		".venv/lib/python3.12/site-packages/editable.pth": "../../../../lib\n../../../../src\n",
		"lib/far/py.typed": "", "lib/far/a.py": "", "src/near/py.typed": "", "src/near/a.py": "", "src/near/__init__.py": "class C: ...\n",
	})
	e.expect(t, "src/near/a.py", module, "+src/near/a.py:2")
	e.expectCopies(t, true)
	e.expect(t, "src/near/a.py", "import near\nclass C: ...\nc: C = near.C()\n", `+src/near/a.py:3 Type "near.C" is not assignable to declared type "near.a.C"`)
	e.expect(t, "lib/far/a.py", module)
	e.expectCopies(t, false)
}

func TestNoCopyIsCheckedByAServerThatFoundOtherFiles(t *testing.T) {
	e := newEditor(t, "{}", map[string]string{"app.py": ""})
	e.backend.server.Load().files++
	part := wholeFiles(e.disk, e.disk.modulePaths())
	part.shortcut = checkCopies
	if err := e.backend.diagnose(t.Context(), e.caller, part, func(slice, []finding.Finding) {}); err == nil {
		t.Error("the server was trusted")
	}
}

func TestATestThatNeverReturnsIsNotBlanked(t *testing.T) {
	const tests = "import sys\ndef test_exit():\n    sys.exit(1)\ndef test_raise():\n    if sys.argv:\n        print()\n    raise OSError\n" +
		"def test_assert():\n    assert False\ndef test_loop():\n    while True:\n        print()\n"
	e := newEditor(t, "{}", map[string]string{"lib.py": tests})
	e.expect(t, "lib.py", tests+"from typing import Callable\n"+
		"checks: list[Callable[[], int]] = [test_exit, test_raise, test_assert, test_loop]\n")
}

func TestAModuleThatComesOrGoesUnannouncedIsSeenOnceItIsImported(t *testing.T) {
	e := newEditor(t, "{}", map[string]string{"lib.py": "size = 1\n", "app.py": "from lib import size\n", "old.py": "x = 1\n"})
	e.write(t, "new.py", "x = ''\n")
	testenv.Must(t, os.Remove(e.root.Child("old.py").OS()))
	e.expect(t, "lib.py", "size = 2.5\n")
	if len(e.backend.unlisted) != 2 {
		t.Errorf("the server has not been told of %q", e.backend.unlisted)
	}
	e.expect(t, "new.py", "x = '' + 1\n", "+new.py:1")
	e.expect(t, "app.py", "import old\nfrom new import x\nn = x + 1\n", `+app.py:1 Import "old" could not`, "+app.py:3 Operator")
}

func TestTheOriginalIsCheckedOnlyWhereItMayHaveFindings(t *testing.T) {
	const lib = "def f(x: %s) -> None: ...\n"
	filler := strings.Repeat("f(1)\n", pullOverhead)
	e := newEditor(t, "{}", map[string]string{
		"lib.py": fmt.Sprintf(lib, "int"),
		"a.py":   "from lib import f\n" + filler,
		"b.py":   "from lib import f\n" + filler,
		"c.py":   "from lib import f\ndef g() -> None:\n    f(1)\n",
	})
	e.write(t, "lib.py", "# This empties the baseline.\n"+fmt.Sprintf(lib, "int"))
	e.expect(t, "lib.py", fmt.Sprintf(lib, "float"))
	e.write(t, "lib.py", fmt.Sprintf(lib, "float"))
	e.expect(t, "lib.py", fmt.Sprintf(lib, "complex"))
	if want := []string{"Checking the patch 4"}; !slices.Equal(e.steps, want) {
		t.Errorf("the steps were %q, want %q", e.steps, want)
	}

	// An error that comes without a check is neither blamed on the next patch nor missed when that fixes it.
	e.write(t, "c.py", "from lib import f\ndef g() -> None:\n    f('')\ndef blanked() -> None:\n    print()\n")
	e.expect(t, "lib.py", fmt.Sprintf(lib, "int | str"), "-c.py:3")
	e.expect(t, "lib.py", fmt.Sprintf(lib, "float")+"def h() -> None:\n    f('')\n", "+lib.py:3")

	// A wrong forecast blames nothing.
	for _, f := range e.forecasts {
		f.lines["c.py"] = nil
	}
	e.expect(t, "lib.py", "def f(x: float, y: int = 0) -> None: ...\n")
	if !slices.Contains(e.steps, "Checking the original 1") {
		t.Errorf("the steps were %q", e.steps)
	}
}

func TestADifferenceInTheChangedFileIsConfirmedOnCopies(t *testing.T) {
	const lib = "size = %s\nn = size + 1\n"
	e := newEditor(t, "{}", map[string]string{
		"lib.py": fmt.Sprintf(lib, "1"), "app.py": "from lib import size\n" + strings.Repeat("print(size)\n", 2*pullOverhead),
	})
	e.expect(t, "lib.py", fmt.Sprintf(lib, "''"), "+lib.py:2")
	e.expectCopies(t, true)
	if want := []string{"Checking the patch 2", "Confirming 1", "Confirming 1"}; !slices.Equal(e.steps, want) {
		t.Errorf("the steps were %q, want %q", e.steps, want)
	}
}
