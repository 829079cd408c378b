package vfs

import (
	"os"
	"testing"

	"shadowlens/internal/testenv"
)

func newMirror(t *testing.T) *Mirror {
	t.Helper()
	mirror, err := NewMirror(t.TempDir())
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, mirror.Remove()) })
	return mirror
}

func TestAMirrorHoldsExactlyWhatItWasLastGiven(t *testing.T) {
	mirror := newMirror(t)
	for _, files := range []Files{
		{"/w/": "", "/w/a.py": "one", "/w/empty/": "", "/w/p/": "", "/w/p/q/": "", "/w/p/q/b.py": "two"},
		{"/w/": "", "/w/a.py": "1", "/w/p/": ""},
		{"/w/": "", "/w/a.py/": "", "/w/a.py/c.py": "a file became a directory"},
		{"/w/": "", "/w/a.py": "and a file again"},
		{"/w/": ""},
	} {
		testenv.Must(t, mirror.Set(files))
		root := mirror.Path("/w")
		if got, want := listing(scan(t, new(Scanner), root).Files(), root), listing(files, "/w"); got != want || !mirror.Intact() {
			t.Errorf("got %q, want %q; intact=%t", got, want, mirror.Intact())
		}
	}
	if got := mirror.Real("see " + mirror.Path("/w/a.py")); got != "see /w/a.py" {
		t.Errorf("a message reads %q", got)
	}
}

func TestAMirrorThatIsRemovedOrHalfWrittenIsNotIntact(t *testing.T) {
	removed, blocked := newMirror(t), newMirror(t)
	testenv.Must(t, os.RemoveAll(removed.Path("")), os.Mkdir(blocked.Path("/a.py"), 0o700))
	if err := blocked.Set(Files{"/a.py": ""}); err == nil || blocked.Intact() || removed.Intact() {
		t.Errorf("error %v; intact: blocked=%t, removed=%t", err, blocked.Intact(), removed.Intact())
	}
}
