package patch

import (
	"errors"
	"io/fs"
	"slices"
	"testing"

	"shadowlens/internal/base/fspath"
)

func TestAMergeKeepsBothSidesOrConflicts(t *testing.T) {
	const base, conflict = "import os\n\na = 1\nb = 2\nc = 3\n", "conflict"
	for name, c := range map[string]struct{ patched, disk, want string }{
		"far apart":          {"import re\n\na = 1\nb = 2\nc = 3\n", base + "# mine\n", "import re\n\na = 1\nb = 2\nc = 3\n# mine\n"},
		"side by side":       {"import os\n\na = 1\nb = 2\nc = 4\n", base + "# mine\n", "import os\n\na = 1\nb = 2\nc = 4\n# mine\n"},
		"the same line":      {"import os\n\na = 1\nb = 5\nc = 3\n", "import os\n\na = 1\nb = 6\nc = 3\n", conflict},
		"the same gap":       {base + "d = 4\n", base + "# mine\n", conflict},
		"inside a deletion":  {"import os\n\nc = 3\n", "import os\n\na = 1\nnew = 0\nb = 2\nc = 3\n", conflict},
		"a lost line end":    {base + "d = 4\n", "import os\n\na = 1\nb = 2\nc = 3", conflict},
		"only indented":      {"import os\n\na = 1\n b = 2\nc = 3\n", "import os\n\na = 1\nb  = 2\nc = 3\n", conflict},
		"half written":       {"import re\n\na = 1\nb = 2\nc = 4\n", "import re\n\na = 1\nb = 2\nc = 3\n", "import re\n\na = 1\nb = 2\nc = 4\n"},
		"written and styled": {base + "f('x', 2)\n", base + "f(\n    \"x\",\n    2,\n)\n", base + "f(\n    \"x\",\n    2,\n)\n"},
		"written and sorted": {"import os\nimport io\n\na = 1\nb = 2\nc = 3\n", "import io\n" + base, "import io\n" + base},
		"a call is left":     {"import re\n\na = 1\nb = 2\nc = 3()\n", "import re\n\na = 1\nb = 2\nc = 3\n", "import re\n\na = 1\nb = 2\nc = 3()\n"},
		"an indent is left":  {"import re\n\na = 1\nb = 2\n c = 3\n", "import re\n\na = 1\nb = 2\nc = 3\n", "import re\n\na = 1\nb = 2\n c = 3\n"},
		"a swap is left":     {"import re\n\na = 1\nc = 3\nb = 2\n", "import re\n\na = 1\nb = 2\nc = 3\n", "import re\n\na = 1\nc = 3\nb = 2\n"},
		"a style is undone":  {"import re\n\na = 1\nb = 2\nc=3\n\n", "import re\n\na = 1\nb = 2\nc = 3\n", "import re\n\na = 1\nb = 2\nc = 3\n"},
		"styled and edited":  {base + "f( 1 )\n", "# mine\n" + base + "\n\nf(1)\n", "# mine\n" + base + "\n\nf(1)\n"},
	} {
		got, ok := merge(base, c.patched, c.disk)
		if !ok {
			got = conflict
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARefitLeavesWhatIsStillToDo(t *testing.T) {
	change := func(oldPath, newPath fspath.Rel, before, after string) []Change {
		return []Change{{OldPath: oldPath, NewPath: newPath, Old: []byte(before), New: []byte(after)}}
	}
	edit := change("a", "a", "1\n2\n", "one\n2\n")
	rename := change("a", "b", "1\n2\n", "one\n2\n")
	creation := change("", "n", "", "new\n")
	deletion := change("a", "", "1\n", "")
	swap := slices.Concat(change("b", "a", "B", "B"), change("a", "b", "A", "A"))
	for name, c := range map[string]struct {
		changes, want []Change
		disk          files
		conflict      bool
	}{
		"untouched":             {changes: edit, disk: files{"a": "1\n2\n"}, want: edit},
		"file by file":          {changes: slices.Concat(edit, creation), disk: files{"a": "one\n2\n"}, want: creation},
		"edited file gone":      {changes: edit, conflict: true},
		"created":               {changes: creation, disk: files{"n": "new\n"}},
		"created empty":         {changes: creation, disk: files{"n": ""}, want: change("n", "n", "", "new\n")},
		"name taken":            {changes: creation, disk: files{"n": "other\n"}, conflict: true},
		"deleted":               {changes: deletion},
		"deletion loses work":   {changes: deletion, disk: files{"a": "1\nmine\n"}, conflict: true},
		"rename carries work":   {changes: rename, disk: files{"a": "1\n2\n3\n"}, want: change("a", "b", "1\n2\n3\n", "one\n2\n3\n")},
		"moved, not yet edited": {changes: rename, disk: files{"b": "1\n2\n"}, want: change("b", "b", "1\n2\n", "one\n2\n")},
		"copied, not yet gone":  {changes: rename, disk: files{"a": "1\n2\n", "b": "one\n2\n"}, want: change("a", "", "1\n2\n", "")},
		"swap untouched":        {changes: swap, disk: files{"a": "A", "b": "B"}, want: swap},
		"swap written":          {changes: swap, disk: files{"a": "B", "b": "A"}},
		"swap half written":     {changes: swap, disk: files{"a": "B", "b": "B"}, conflict: true},
	} {
		got, err := Refit(c.changes, func(path fspath.Rel) (Original, error) {
			if content, exists := c.disk[string(path)]; exists {
				return Original{Content: []byte(content)}, nil
			}
			return Original{}, fs.ErrNotExist
		})
		if _, conflict := errors.AsType[*Error](err); conflict != c.conflict || !slices.EqualFunc(got, c.want, Change.Equal) {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, c.want)
		}
	}
}
