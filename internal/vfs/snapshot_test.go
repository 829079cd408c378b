package vfs

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func TestAPatchLiesOnTopOfASnapshotAndChangesNeitherItNorTheDisk(t *testing.T) {
	for _, c := range []struct{ name, tree, edits, want string }{
		{"a change", "a.py b.py", "+a.py", "a.py=new b.py"},
		{"a file in new directories", "", "+p/q/a.py", "p/ p/q/ p/q/a.py=new"},
		{"a file that no scan keeps", "script", "+script", ""},
		{"the last file of its directories", "p/q/a.py", "-p/q/a.py", ""},
		{"a directory that holds something else", "p/a.py p/notes.md", "-p/a.py", "p/"},
		{"a rename", "p/a.py", "-p/a.py +p/b.py", "p/ p/b.py=new"},
		{"linked names", "p/a.py q>p b.py>p/a.py", "+p/a.py", "b.py=new p/ p/a.py=new q/ q/a.py=new"},
		{"a deletion under linked names", "p/a.py p/b.py q>p", "-p/a.py", "p/ p/b.py q/ q/b.py"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := tree(t, c.tree)
			var edits []Edit
			for word := range strings.FieldsSeq(c.edits) {
				edits = append(edits, Edit{Path: root + "/" + word[1:], Content: "new", Deleted: word[0] == '-'})
			}
			before := scan(t, new(Scanner), root)
			original := listing(before.Files(), root)
			after := before.With(edits)
			if got := listing(after.Files(), root); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, edit := range edits {
				content, err := after.Read(edit.Path)
				if errors.Is(err, fs.ErrNotExist) != edit.Deleted || !edit.Deleted && string(content) != "new" {
					t.Errorf("%s reads as %q, %v", edit.Path, content, err)
				}
			}
			if listing(before.Files(), root) != original || listing(scan(t, new(Scanner), root).Files(), root) != original {
				t.Error("the original has changed")
			}
		})
	}
}

func TestAWorkspaceOwnsNothingOutsideItOrInALinkedDirectory(t *testing.T) {
	root := tree(t, "p/a.py q>p b.py>p/a.py")
	snapshot := scan(t, new(Scanner), root)
	for suffix, want := range map[string]bool{"/p/a.py": true, "/b.py": true, "/q/a.py": false, "2/a.py": false} {
		if got := snapshot.Owns(root + suffix); got != want {
			t.Errorf("root%s: got %t", suffix, got)
		}
	}
}
