package verify

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func fingerprintOf(t *testing.T, root string) string {
	t.Helper()
	fingerprint, err := Fingerprint(t.Context(), root)
	testenv.Must(t, err)
	return fingerprint
}

func TestAnEditBeyondTwoHundredThousandFilesChangesTheFingerprint(t *testing.T) {
	testenv.SkipIfShort(t)
	root := t.TempDir()
	for dir := range 20 {
		first := fmt.Sprintf("%s/a/%d/f", root, dir)
		testenv.WriteFile(t, first, "")
		for n := range 10_000 {
			testenv.Must(t, os.Link(first, fmt.Sprint(first, n))) // a link is much cheaper than a file
		}
	}
	testenv.WriteFile(t, root+"/z/last.py", "old")
	before := fingerprintOf(t, root)
	testenv.WriteFile(t, root+"/z/last.py", "edited")
	if fingerprintOf(t, root) == before {
		t.Error("the edit went unseen")
	}
}

func TestAReplacementWithTheSameSizeAndTimeChangesTheFingerprint(t *testing.T) {
	root := t.TempDir()
	replace := func(content string) string {
		testenv.WriteFile(t, root+"/draft", content)
		testenv.Must(t, os.Chtimes(root+"/draft", time.Time{}, time.Unix(1e9, 0)), os.Rename(root+"/draft", root+"/a.py"))
		return fingerprintOf(t, root)
	}
	if replace("old") == replace("new") {
		t.Error("the edit went unseen")
	}
}

func TestARecentFileThatKeepsItsStampIsJudgedByItsContent(t *testing.T) {
	root := t.TempDir()
	testenv.WriteFile(t, root+"/edited", "old")
	testenv.WriteFile(t, root+"/kept", "old")
	before, err := scanTree(t.Context(), fspath.Abs(root), func(*treeState, fspath.Rel) bool { return true })
	testenv.Must(t, err)
	before.scanned = time.Unix(0, before.stamps["edited"].Changed)
	testenv.WriteFile(t, root+"/edited", "new")
	// A file system with coarse timestamps would give a second scan the same stamps.
	if changed := before.changesUntil(before); !slices.Equal(changed, []fspath.Rel{"edited"}) {
		t.Errorf("changed: %q", changed)
	}
}

func TestOutputsAreRememberedOnlyForTheLatestDirectories(t *testing.T) {
	s := newFixture(t, "echo >>report.xml")
	for n := range maxRememberedDirs + 1 {
		dir := fmt.Sprint(s.root, "/", n)
		testenv.WriteFile(t, dir+"/marker", "")
		s.verify(Request{Dir: dir})
	}
	if len(s.outputs) != maxRememberedDirs {
		t.Errorf("%d directories are remembered", len(s.outputs))
	}
	// A run that changes a file is up to date only if the file is a known output.
	for _, c := range []struct {
		dir        string
		remembered bool
	}{{"/1", true}, {"/0", false}} {
		run := s.verify(Request{Dir: s.root + c.dir})
		if upToDate := run.Fingerprint == fingerprintOf(t, s.root+c.dir); upToDate != c.remembered {
			t.Errorf("%s: up to date: %t", c.dir, upToDate)
		}
	}
}
