package narrow_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"shadowlens/internal/python/pyright/narrow"
)

const library = `import os
import sys
class Cart:
    def __init__(self, size: int) -> None:
        self.size = size
        self.label = "cart"
    def total(self) -> int:
        return self.size
    def clear(self) -> None:
        print(os, sys)
def make() -> Cart:
    return Cart(1)
def other() -> int:
    return 1
`

// The tests against pyright show that the scope is wide enough. This one shows that it is no wider than it need be.
func TestAnEditReachesOnlyTheFunctionsThatCanSeeIt(t *testing.T) {
	files := sources{
		"/w/lib.py":    library,
		"/w/api.py":    "from lib import make as build, other",
		"/w/totals.py": "from api import build\ndef a() -> int:\n    return build().total()\ndef b() -> str:\n    return build().label",
		"/w/others.py": "import api\ndef a() -> int:\n    return api.other()\ndef b() -> None:\n    api.build()",
	}
	for _, c := range []struct{ old, new, want string }{
		{"return 1", "return 2", "lib"},
		{"import os\nimport sys", "import sys\nimport os", "lib"},
		{"import os\n", "from __future__ import annotations\nimport os\n", "lib:7:9:11:13"},
		{"def other()", "def other(n)", "api lib others:2"},
		{"def total(self)", "def total(self, n: int)", "lib totals:2"},
		{`"cart"`, "None", "lib totals:4"},
		{"size: int)", "size: int, more: int)", "api lib:7:9:11 others:4 totals:2:4"},
		{library, "", "api lib others:2:4 totals:2:4"},
		{"class Cart:", "class Cart(dict):", "api lib:7:9:11 others:4 totals:2:4"},
	} {
		if got := reachedBy(t, files, c.old, c.new); got != c.want {
			t.Errorf("%q reaches %q, want %q", c.new, got, c.want)
		}
	}
}

func TestAMemberReachesNoFurtherThroughGenericsPatternsOrTests(t *testing.T) {
	files := sources{
		"/w/lib.py": "from typing import Generic, TypeVar\nT = TypeVar('T')\nclass Box(Generic[T]):\n    def size(self) -> int: return 1\n",
		"/w/test_lib.py": `from lib import Box
def test_size():
    Box().size()
def test_count():
    calls = 0
    def count():
        nonlocal calls
        calls += 1
    Box()
def test_shape(box):
    match box:
        case Box(width=1): pass
@app.route
def size() -> None:
    print(Box())
`,
	}
	if got, want := reachedBy(t, files, "(self)", "(self, n: int)"), "lib test_lib:2"; got != want {
		t.Errorf("the edit reaches %q, want %q", got, want)
	}
}

// reachedBy edits lib.py, and lists the files in the scope, each with the first lines of its reached functions.
// A function whose own text changes is not listed: it is always checked.
func reachedBy(t *testing.T, files sources, old, replacement string) string {
	t.Helper()
	program := newProgram(files)
	edited := strings.Replace(files["/w/lib.py"], old, replacement, 1)
	scope := narrow.Narrow(t.Context(), program, program.With(parseAll(sources{"/w/lib.py": edited})), []string{"/w/lib.py"},
		narrow.Options{Libraries: func() *narrow.LibraryFacts { return &narrow.LibraryFacts{} }})
	var reached []string
	for _, file := range scope.Files {
		entry := strings.TrimSuffix(path.Base(file), ".py")
		for _, f := range scope.Functions[file] {
			if f.Reached {
				entry += fmt.Sprint(":", f.Before.FirstLine)
			}
		}
		reached = append(reached, entry)
	}
	return strings.Join(reached, " ")
}
