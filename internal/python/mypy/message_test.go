package mypy

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func TestMessagesOfOldAndNewVersionsAreRead(t *testing.T) {
	t.Parallel()
	root := fspath.FromOS(testenv.TempDir(t))
	testenv.WriteFile(t, root.Child("a b.py").OS(), "é = f(1)\ndef g():\n    pass  # type: ignore\n")
	reader := messageReader{workspace: vfs.Unscanned(project.Project{Root: root}), dir: root}
	messages := reader.read([]string{
		root.OS() + `/a b.py:1:8:1:8: error: Not "list[str]": error: x  [arg-type]`,
		`a b.py:1:8:1:8: note: Try another  [arg-type]`,
		`a b.py:1:6: error: No end  [misc]`,
		`a b.py:2:1:3:8: error: A whole function  [no-untyped-def]`,
		`a b.py:2:1: note: "g" defined here`,
		`a b.py:3: error: No column or code`,
		`a b.py: note: No line`,
		`/elsewhere.py:1: error: Outside`,
	}, false)
	got := lists.Map(messages, func(m message) string {
		return fmt.Sprint(m.File, " ", m.Range, " ", m.Severity, " ", m.Code, " ", m.withNotes().Message)
	})
	want := []string{
		"a b.py {1 7 1 8} error arg-type Not \"list[str]\": error: x\nTry another",
		"a b.py {1 5 1 9} error misc No end",
		"a b.py {2 1 2 9} error no-untyped-def A whole function",
		"a b.py {3 5 3 25} error error No column or code",
		"a b.py {1 1 1 9} info note No line",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
