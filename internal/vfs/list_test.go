package vfs

import (
	"slices"
	"testing"
)

func TestAListingHoldsUnscannedFilesAndFollowsEdits(t *testing.T) {
	root := tree(t, "notes.md gone.md emptied/a.md kept/a.md link>kept")
	after := scan(t, new(Scanner), root).With([]Edit{
		{Path: root.Join("gone.md")}, {Path: root.Join("emptied/a.md")}, {Path: root.Join("new/deep/a.md"), File: NewFile("", false)},
	})
	want := []Entry{
		{Path: root.Child("kept"), IsDir: true}, {Path: root.Child("link"), IsLink: true},
		{Path: root.Child("new"), IsDir: true}, {Path: root.Child("notes.md")},
	}
	if got := after.List(root); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
