package narrow_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/testenv"
)

func newReader(t *testing.T, imports string) *narrow.Reader {
	t.Helper()
	root := t.TempDir()
	const protocol, untyped = "class P(Protocol):\n    def zap(self) -> int: ...", "def f(o):\n    return o.zap()"
	for name, source := range map[string]string{
		"typeshed/stdlib/builtins.pyi":   "class object: ...",
		"typeshed/stdlib/standard.pyi":   protocol,
		"typeshed/stubs/dist/bundle.pyi": protocol,
		"site/deep/__init__.py":          "from .inner import P",
		"site/deep/inner.py":             protocol,
		"site/loose.py":                  untyped,
		"site/typed/__init__.py":         untyped,
		"site/typed/py.typed":            "",
		"site/stubbed.py":                untyped,
		"site/stubbed.pyi":               "def f(o): ...",
	} {
		testenv.WriteFile(t, filepath.Join(root, name), source)
	}
	r := narrow.NewReader(filepath.Join(root, "typeshed/stdlib"), []string{filepath.Join(root, "site")})
	r.Want(narrow.Parse(imports))
	return r
}

// knowsZap reports whether a change to a method of that name reaches a file that names only its class.
func knowsZap(facts *narrow.LibraryFacts) bool {
	before := narrow.NewProgram([]string{"/w"}, map[string]*narrow.Module{
		"/w/lib.py": narrow.Parse("class C:\n    def zap(self) -> int: ..."),
		"/w/use.py": narrow.Parse("from lib import C\nc: C"),
	})
	after := before.With(map[string]*narrow.Module{"/w/lib.py": narrow.Parse("class C:\n    def zap(self) -> str: ...")})
	scope := narrow.Narrow(context.Background(), before, after, []string{"/w/lib.py"}, narrow.Options{Libraries: func() *narrow.LibraryFacts { return facts }})
	return slices.Contains(scope.Files, "/w/use.py")
}

func TestOnlyALibraryThatCanDependOnAMemberTeachesItsName(t *testing.T) {
	for module, want := range map[string]bool{
		"standard": true, "bundle": true, "deep": true, "loose": true, "typed": false, "stubbed": false, "absent": false,
	} {
		if got := knowsZap(newReader(t, "import "+module).Read(t.Context(), math.MaxInt)); got != want {
			t.Errorf("%s teaches the name: %t, want %t", module, got, want)
		}
	}
}

func TestAReadThatIsCutShortGivesNothingAndGoesOnLater(t *testing.T) {
	r := newReader(t, "import deep")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if r.Read(cancelled, math.MaxInt) != nil || r.Read(t.Context(), 1) != nil {
		t.Error("an incomplete set of facts was handed out")
	}
	if facts := r.Read(t.Context(), math.MaxInt); facts == nil || !knowsZap(facts) {
		t.Error("the rest was not read")
	}
}
