package vfs

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"shadowlens/internal/base/fspath"
)

// randomTree edits a tree at random, and a plain map of contents beside it.
func randomTree(t *rapid.T, tree Tree, model map[fspath.Abs]string) (Tree, map[fspath.Abs]string) {
	model = maps.Clone(model)
	for range rapid.IntRange(0, 8).Draw(t, "edits") {
		path := fspath.Abs(rapid.StringMatching(`(/[ab]){1,3}`).Draw(t, "path"))
		content := rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "content")
		maps.DeleteFunc(model, func(other fspath.Abs, _ string) bool {
			return path.Contains(other) || content != "" && other.Contains(path)
		})
		if content == "" {
			tree = tree.Remove(path)
		} else {
			tree = tree.Put(path, NewFile(content, false))
			model[path] = content
		}
	}
	return tree, model
}

func TestATreeAndItsDiffAgreeWithPlainMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, old := randomTree(t, Tree{}, map[fspath.Abs]string{})
		after, current := randomTree(t, before, old)

		listed := map[fspath.Abs]string{}
		for path, file := range before.Files() {
			listed[path] = file.Content
		}
		if !maps.Equal(listed, old) {
			t.Fatalf("after it was edited, the first tree lists %v, want %v", listed, old)
		}
		for _, change := range Diff(before, after) {
			if old[change.Path] == current[change.Path] || (change.Kind == Added) == before.Has(change.Path) {
				t.Fatalf("%v is wrong between %v and %v", change, old, current)
			}
			listed[change.Path] = after.Content(change.Path)
			if change.Kind == Removed {
				delete(listed, change.Path)
			}
		}
		if !maps.Equal(listed, current) {
			t.Fatalf("the diff leads to %v, want %v", listed, current)
		}
	})
}

func TestMergingKeepsBothTreesAndPrefersTheSecond(t *testing.T) {
	old := NewFile("old", false)
	under := Tree{}.Put("/w/a.py", NewFile("hidden", false)).Put("/w/p/b.py", old).PutDir("/w/p")
	over := Tree{}.Put("/w/a.py", old).Put("/w/p/c.py", old).PutDir("/w/q")
	if got, want := listing(under.Merge(over), "/w"), "a.py p/ p/b.py p/c.py q/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
