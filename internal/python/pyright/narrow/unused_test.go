package narrow_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/testenv"
)

// unusedCases are the bodies of a function in a module that has names to use.
func unusedCases() map[string]string {
	return map[string]string{
		"plain":         "print(json.dumps, _Private, _helper, xml.dom.Node)",
		"package":       "print(xml)",
		"attribute":     "print(self.json, dict(json=1))",
		"variable":      "json = 1; print(json)",
		"comprehension": "print([json for json in 'ab'], [(_helper := c) for c in 'ab'], _helper)",
		"lambda":        "print(lambda json: json)",
		"local_import":  "import json; print(json)",
		"global":        "global json",
		"deleted":       "del json",
		"reference":     "x: '_Private | None' = None; print(x)",
		"data":          "print('json', f'{1!r}')",
		"fstring":       "print(f'{json} {_helper=}')",
		"type_comment":  "x = None  # type: _Private | None\n        print(x)",
		"unreachable":   "return\n        print(json)",
		"member":        "self.__hidden()",
		"decorator":     "@_helper\n        def inner() -> None: pass\n        print(inner)",
		"generic":       "def inner[json](x: json) -> json: return x\n        print(inner)",
		"pattern":       "match self:\n            case _Private(json=json): print(json)",
	}
}

func TestBlankingChangesNoFindingOnAnUnusedName(t *testing.T) {
	testenv.NeedsTools(t, "pyright")
	const module = `import json, xml.dom, xml.sax
class _Private: json = 0
def _helper(f: object) -> object: return f
def _alone() -> None: _alone()
class C:
    json = 0
    def __hidden(self) -> None: pass
    def run(self) -> None:
        `
	root := testenv.TempDir(t)
	whole := map[string]string{}
	blanked := map[string]string{}
	cut := map[string][]outline.Function{}
	for name, body := range unusedCases() {
		file := path.Join(root, name+"_case.py")
		whole[file] = module + body + "\n"
		o, err := outline.ParseWithUses(whole[file])
		testenv.Must(t, err)
		cut[file] = slices.DeleteFunc(slices.Clone(o.Functions), func(f outline.Function) bool { return f.InDoubt })
		blanked[file] = outline.Blank(whole[file], cut[file])
	}
	const settings = `"reportUnusedImport": true, "reportUnusedClass": true, "reportUnusedFunction": true`
	want := runPyright(t, root, whole, settings)
	got := runPyright(t, root, blanked, settings)
	const linesAboveRun = 7
	for _, file := range slices.Sorted(maps.Keys(whole)) {
		if was, is := want.within(file, 1, linesAboveRun), got.within(file, 1, linesAboveRun); len(was) == 0 || !slices.Equal(was, is) {
			t.Errorf("%s went from %q to %q", blanked[file], was, is)
		}
		for _, f := range cut[file] {
			if hidden := want.within(file, f.FirstLine, min(f.LastLine, linesAboveRun)); len(hidden) > 0 {
				t.Errorf("blanking %s hides %q", file, hidden)
			}
		}
	}
	if plain := path.Join(root, "plain_case.py"); !strings.Contains(blanked[plain], "[_Private, _helper, json, xml.dom.Node]; assert False") {
		t.Errorf("a plain function was not blanked: %s", blanked[plain])
	}
}
