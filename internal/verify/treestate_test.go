package verify

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"shadowlens/internal/api"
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

func TestAPassIsNotHandedBackOnceItsSourceHasChanged(t *testing.T) {
	for name, c := range map[string]struct {
		source, exclusions string
		bulk               int
	}{
		"only the content differs":      {"src/a.py", "", 0},
		"excluded data sorts first":     {"src/a.py", "'data'", 2 * maxExcludedEntries},
		"a fixture looks like output":   {"tests/data/a.log", "", 0},
		"the source is itself excluded": {"migrations/a.py", "'migrations'", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, gate+"; grep -q good "+c.source)
			testenv.WriteFile(t, s.root+"/pyproject.toml", "[tool.shadowlens]\nworkspace_exclusions = ["+c.exclusions+"]\n")
			testenv.WriteFile(t, s.root+"/data/f", "")
			for n := range c.bulk {
				testenv.Must(t, os.Link(s.root+"/data/f", fmt.Sprint(s.root, "/data/f", n)))
			}
			write := func(content string) {
				testenv.WriteFile(t, s.root+"/"+c.source, content)
				testenv.Must(t, os.Chtimes(s.root+"/"+c.source, time.Time{}, time.Unix(1e9, 0)))
			}
			write("good")
			s.verify(Request{Wait: new(time.Duration(0))})
			await(t, "the command starts", func() bool { return read(s.out+"/runs") != "" })
			testenv.WriteFile(t, s.out+"/open", "")
			await(t, "the run passes", func() bool { return s.last().Status == api.Passed })
			write("evil")
			if run := s.verify(Request{}); run.Status != api.Failed {
				t.Errorf("got %s", run.Status)
			}
		})
	}
}

func TestDataThatTheProjectExcludesDoesNotChangeTheFingerprint(t *testing.T) {
	root := t.TempDir()
	testenv.WriteFile(t, root+"/pyproject.toml", "[tool.shadowlens]\nworkspace_exclusions = ['data', '*.ckpt']\n")
	before := fingerprintOf(t, root)
	testenv.WriteFile(t, root+"/data/new/rows.csv", "")
	testenv.WriteFile(t, root+"/last.ckpt", "")
	if fingerprintOf(t, root) != before {
		t.Error("an excluded file was seen")
	}
}

func TestALinkThatIsPointedAtAnotherDirectoryChangesTheFingerprint(t *testing.T) {
	root := t.TempDir()
	pointAt := func(dir string) string {
		testenv.Must(t, os.Symlink(dir, root+"/draft"), os.Rename(root+"/draft", root+"/current"))
		return fingerprintOf(t, root)
	}
	if before := pointAt(t.TempDir()); pointAt(t.TempDir()) == before {
		t.Error("the change went unseen")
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
