package verify

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
)

func (s *fixture) write(files map[string]string) {
	for name, content := range files {
		testenv.WriteFile(s.t, s.root+"/"+name, content)
	}
}

// begin takes the files as a turn's start.
func (s *fixture) begin() (*Start, *Snapshot) {
	start, err := OpenStart(s.opts.Environ, fspath.FromOS(s.root), "session")
	testenv.Must(s.t, err)
	snapshot, err := start.Take(s.t.Context())
	testenv.Must(s.t, err)
	testenv.Must(s.t, start.Save(snapshot, false))
	return start, snapshot
}

func TestAStartUndoesChangesToAnyFileOrNamesThem(t *testing.T) {
	s := newFixture(t)
	s.write(map[string]string{"page.html": "old", "gone.csv": "1", "same.txt": "same", ".env": "KEY=1", ".git/HEAD": ""})
	start, before := s.begin()
	s.write(map[string]string{
		"page.html": "new", "new.json": "{}", "same.txt": "same", ".env": "KEY=22",
		"other/page.html": "", "other/.git": "gitdir: ../.git/worktrees/other", ".git/worktrees/other/gitdir": s.root + "/other/.git",
	})
	testenv.Must(t, os.Remove(s.root+"/gone.csv"))
	now, err := start.Take(t.Context())
	testenv.Must(t, err)

	changes, unknown := start.reversal(start.root, before, now)
	want := []patch.Change{
		{OldPath: "gone.csv", Old: []byte("1")}, {NewPath: "new.json"}, {OldPath: "page.html", NewPath: "page.html", Old: []byte("old")},
	}
	if diff := cmp.Diff(want, changes) + cmp.Diff([]fspath.Rel{".env"}, unknown); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	undone, err := start.Undo(now, changes)
	testenv.Must(t, err)
	if left := start.Changed(before, undone); len(left) != 1 {
		t.Errorf("%v still differ, want only .env", left)
	}
}

func TestADamagedStartIsNoStart(t *testing.T) {
	start, _ := newFixture(t).begin()
	testenv.WriteFile(t, start.file().OS(), "damaged")
	if snapshot, _ := start.Load(); snapshot != nil {
		t.Errorf("got %+v", snapshot)
	}
}

func TestATurnsRunGoesOnFromWhatEarlierOnesFound(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newFixture(t, "pytest")
	test := func(name string) string {
		return "def test_" + name + "():\n    assert open('" + name + ".csv').read() == 'good'\n"
	}
	s.write(map[string]string{"test_all.py": test("a") + test("b") + test("c"), "a.csv": "good", "b.csv": "good", "c.csv": "good"})
	start, before := s.begin()
	testenv.Must(t, trust.Grant(s.opts.Environ, start.root))
	expect := func(ran, broken, published int) {
		t.Helper()
		runs := map[string]bool{}
		verdict, err := s.VerifyTurn(t.Context(), TurnRequest{Root: start.root, Session: "session", Dir: start.root})
		testenv.Must(t, err)
		for _, run := range s.published {
			runs[run.ID] = true
		}
		if verdict.Tests.Ran != ran || len(verdict.Tests.Broken) != broken || len(verdict.Gaps) > 0 || len(runs) != published {
			t.Errorf("got %+v after %d runs; want %d run, %d broken and %d runs", verdict, len(runs), ran, broken, published)
		}
	}

	s.write(map[string]string{"a.csv": "bad", "b.csv": "good\n"})
	expect(2, 2, 1)
	expect(2, 2, 1)
	if run := s.last(); run.Status != api.Failed || len(run.Commands()[0].Failures) != 2 || len(start.LastVerdict(start.root, before).Tests.Broken) != 2 {
		t.Errorf("the broken tests were not published and kept: %+v", run)
	}
	// The file of test_a is as the last run left it, and its failure must still count.
	s.write(map[string]string{"b.csv": "worse", "c.csv": "bad"})
	expect(3, 3, 2)
}
