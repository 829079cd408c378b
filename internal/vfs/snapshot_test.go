package vfs

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func TestAPatchLiesOnTopOfASnapshotAndChangesNeitherItNorTheDisk(t *testing.T) {
	for _, c := range []struct{ name, tree, edits, want string }{
		{"a change", "a.py b.py", "+a.py", "a.py=new b.py"},
		{"a file in new directories", "", "+p/q/a.py", "p/ p/q/ p/q/a.py=new"},
		{"a file that no scan keeps", "script", "+script", ""},
		{"the last file of its directories", "p/q/a.py", "-p/q/a.py", ""},
		{"a directory that holds something else", "p/a.py p/notes.md", "-p/a.py", "p/"},
		{"a directory that becomes a file", "a.py/b.py", "-a.py/b.py +a.py", "a.py=new"},
		{"a file that becomes a directory", "a.py", "-a.py +a.py/b.py", "a.py/ a.py/b.py=new"},
		{"a rename", "p/a.py", "-p/a.py +p/b.py", "p/ p/b.py=new"},
		{"linked names", "p/a.py q>p b.py>p/a.py", "+p/a.py", "b.py=new p/ p/a.py=new q/ q/a.py=new"},
		{"a deletion under linked names", "p/a.py p/b.py q>p", "-p/a.py", "p/ p/b.py q/ q/b.py"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := tree(t, c.tree)
			var edits []Edit
			for word := range strings.FieldsSeq(c.edits) {
				edit := Edit{Path: root.Resolve(word[1:])}
				if word[0] == '+' {
					edit.File = NewFile("new", false)
				}
				edits = append(edits, edit)
			}
			before := scan(t, new(Scanner), root)
			original := listing(before.Tree(), root)
			after := before.With(edits)
			if got := listing(after.Tree(), root); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, edit := range edits {
				content, err := after.Read(edit.Path)
				if errors.Is(err, fs.ErrNotExist) != (edit.File == nil) || edit.File != nil && string(content) != "new" {
					t.Errorf("%s reads as %q, %v", edit.Path, content, err)
				}
			}
			if listing(before.Tree(), root) != original || listing(scan(t, new(Scanner), root).Tree(), root) != original {
				t.Error("the original has changed")
			}
		})
	}
}

func TestAWorkspaceOwnsNothingOutsideItOrInALinkedDirectory(t *testing.T) {
	root := tree(t, "p/a.py q>p b.py>p/a.py")
	snapshot := scan(t, new(Scanner), root)
	for suffix, want := range map[fspath.Abs]bool{"/p/a.py": true, "/b.py": true, "/q/a.py": false, "2/a.py": false} {
		if got := snapshot.Owns(root + suffix); got != want {
			t.Errorf("root%s: got %t", suffix, got)
		}
	}
}

func TestBothSidesOfAPatchSeeOneDisk(t *testing.T) {
	root := tree(t, "a.py uv.lock")
	before := scan(t, new(Scanner), root)
	after := before.With([]Edit{{Path: root.Child("a.py"), File: NewFile("new", false)}})
	for _, name := range []string{"uv.lock", "absent.toml"} {
		path := root.Child(name)
		first, firstErr := after.Read(path)
		testenv.Must(t, os.WriteFile(path.OS(), []byte("written meanwhile"), 0o600))
		second, secondErr := before.Read(path)
		if string(first) != string(second) || (firstErr == nil) != (secondErr == nil) {
			t.Errorf("%s: the patched side read %q (%v), and the original %q (%v)", name, first, firstErr, second, secondErr)
		}
		if next, _ := scan(t, new(Scanner), root).Read(path); string(next) != "written meanwhile" {
			t.Errorf("%s: the next scan read %q", name, next)
		}
	}
}

func TestTheListOfConfigsFollowsEdits(t *testing.T) {
	root := tree(t, "ruff.toml p/ruff.toml p/a.py")
	before := scan(t, new(Scanner), root)
	after := before.With([]Edit{{Path: root.Join("p/ruff.toml")}, {Path: root.Join("q/py.typed"), File: NewFile("", false)}})
	if !slices.Equal(before.Configs(), []fspath.Abs{root.Join("p/ruff.toml"), root.Join("ruff.toml")}) ||
		!slices.Equal(after.Configs(), []fspath.Abs{root.Join("q/py.typed"), root.Join("ruff.toml")}) {
		t.Errorf("got %v and then %v", before.Configs(), after.Configs())
	}
}
