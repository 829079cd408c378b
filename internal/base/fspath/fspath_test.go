package fspath_test

import (
	"slices"
	"testing"

	"shadowlens/internal/base/fspath"
)

func TestADirectoryContainsOnlyItselfAndWhatLiesBelowIt(t *testing.T) {
	for _, test := range []struct {
		dir, other fspath.Abs
		contains   bool
		rel        fspath.Rel
	}{
		{"/shop", "/shop", true, ""},
		{"/shop", "/shop/a/b.py", true, "a/b.py"},
		{"/shop", "/shopping/b.py", false, ""},
		{"/shop", "/", false, ""},
		{"/", "/shop", true, "shop"},
		{"", "/shop", false, ""},
	} {
		if got := test.dir.Contains(test.other); got != test.contains {
			t.Errorf("%q.Contains(%q) = %v", test.dir, test.other, got)
		}
		if rel, below := test.dir.Rel(test.other); rel != test.rel || below != (test.rel != "") {
			t.Errorf("%q.Rel(%q) = %q, %v", test.dir, test.other, rel, below)
		}
	}
}

func TestPathsStayClean(t *testing.T) {
	shop := fspath.FromOS("/home//dev/./shop/")
	got := []fspath.Abs{shop, shop.Resolve("../lib"), shop.Resolve("/etc/"), shop.Join("a/b"), fspath.Top.Child("a"), fspath.FromOS("")}
	want := []fspath.Abs{"/home/dev/shop", "/home/dev/lib", "/etc", "/home/dev/shop/a/b", "/a", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAncestorsEndAtTheTop(t *testing.T) {
	got := slices.Collect(fspath.Abs("/a/b").Ancestors())
	if want := []fspath.Abs{"/a/b", "/a", "/"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
