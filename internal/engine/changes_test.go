package engine

import (
	"fmt"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

func TestEachFileOfAMovedPackageIsFound(t *testing.T) {
	files := map[string]string{"short.py": "import $PACKAGE\n", "__init__.py": ""}
	for i := range 50 {
		files[fmt.Sprintf("sub%d/__init__.py", i)] = ""
		files[fmt.Sprintf("sub%d/models.py", i)] = "import $PACKAGE\n\nN = 1\n"
	}
	changes := []patch.Change{{OldPath: "gone.py", Old: []byte("a = 1\n")}, {NewPath: "unrelated.py", New: []byte("b = 2\n")}}
	for name, content := range files {
		changes = append(changes,
			patch.Change{OldPath: fspath.Rel("old/" + name), Old: []byte(strings.ReplaceAll(content, "$PACKAGE", "old"))},
			patch.Change{NewPath: fspath.Rel("app/new/" + name), New: []byte(strings.ReplaceAll(content, "$PACKAGE", "app.new"))},
		)
	}
	found := moves(changes)
	if len(found) != len(files) {
		t.Errorf("%d files moved, want %d", len(found), len(files))
	}
	for _, move := range found {
		if want := strings.Replace(string(move.OldPath), "old/", "app/new/", 1); string(move.NewPath) != want {
			t.Errorf("%s moved to %s, want %s", move.OldPath, move.NewPath, want)
		}
	}
}
