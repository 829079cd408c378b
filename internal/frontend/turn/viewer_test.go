package turn

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

func view(t *testing.T, turn *Turn, root string) []*Shown {
	t.Helper()
	viewer := NewViewer(Options{RuntimeDir: turn.options.RuntimeDir, Files: turn.options.Files})
	shown, err := viewer.List(t.Context(), []fspath.Abs{fspath.Abs(root)})
	testenv.Must(t, err)
	return shown
}

// expectShown takes, for each turn, the files changed since its start, and then "active" or those changed since its stop.
func expectShown(t *testing.T, turn *Turn, root string, want ...string) {
	t.Helper()
	names := func(c Comparison, err error) string {
		testenv.Must(t, err)
		return strings.Join(lists.Map(c.Changes, func(c Change) string { return c.Path.Base() }), " ")
	}
	got := lists.Map(view(t, turn, root), func(s *Shown) string {
		if s.IsActive {
			return names(s.SinceStart(t.Context())) + "/active"
		}
		return names(s.SinceStart(t.Context())) + "/" + names(s.SinceStop(t.Context()))
	})
	if !slices.Equal(got, want) {
		t.Errorf("the turns are %q, want %q", got, want)
	}
}

func TestWhatIsShownAfterTheNextPromptDependsOnTheStop(t *testing.T) {
	// The turn changes a.py, and b.py changes between its stop and the next prompt.
	const kept = "a.py b.py/b.py"
	blocks := Stop{Check: Finished, IsBroken: true, Blocks: true}
	for name, test := range map[string]struct {
		promptID string
		stops    []Stop
		want     []string
	}{
		"no stop":               {want: []string{"a.py b.py/active"}},
		"a clean stop":          {stops: []Stop{{Check: Finished}}, want: []string{"/active"}},
		"breakage":              {stops: []Stop{{Check: Finished, IsBroken: true}}, want: []string{kept, "/active"}},
		"a suppression":         {stops: []Stop{{Check: Finished, HasSuppressions: true}}, want: []string{kept, "/active"}},
		"an unfinished stop":    {stops: []Stop{{Check: Unfinished}}, want: []string{"a.py/active"}},
		"an unheeded block":     {stops: []Stop{blocks}, want: []string{kept, "/active"}},
		"a repair":              {stops: []Stop{blocks, {Check: Finished}}, want: []string{"/active"}},
		"an interrupted repair": {promptID: "1", stops: []Stop{blocks}, want: []string{kept, "b.py/active"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := testenv.TempDir(t)
			write(t, root, "a.py", "1", "b.py", "1")
			turn := open(t)
			begin(t, turn, root, Prompt{ID: test.promptID})
			write(t, root, "a.py", "2")
			for _, outcome := range test.stops {
				stop(t, turn, outcome)
			}
			write(t, root, "b.py", "2")
			begin(t, turn, root, Prompt{})
			testenv.Must(t, turn.Prune())
			expectShown(t, turn, root, test.want...)
			expectShown(t, turn, testenv.TempDir(t))
		})
	}
}

func TestBrokenTurnsOutlastTheirSessionAndACleanOneOnlyMinutes(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	for i, name := range []string{"a.py", "b.py", "c.py"} {
		begin(t, turn, root, Prompt{})
		write(t, root, name, "2")
		stop(t, turn, Stop{Check: Finished, IsBroken: i < 2})
	}
	expectShown(t, turn, root, "a.py b.py c.py/b.py c.py", "b.py c.py/c.py", "c.py/")
	for _, e := range turn.readEndings() {
		e.At = e.At.Add(-2 * CleanLife)
		testenv.Must(t, writeGob(turn.endingFile(e.Session), e))
	}
	testenv.Must(t, os.RemoveAll(turn.dir.OS()), turn.Prune())
	expectShown(t, turn, root, "a.py b.py c.py/b.py c.py", "b.py c.py/c.py")
}

func TestAnInterruptedTurnEndsOnceItHasGoneQuiet(t *testing.T) {
	turn, root := start(t, "a.py", "1", "b.py", "1")
	write(t, root, "a.py", "2", "b.py", "2")
	then := time.Now().Add(-2 * maxQuiet)
	testenv.Must(t, os.Chtimes(filepath.Join(root, "a.py"), then, then), os.Chtimes(turn.dir.OS(), then, then))
	expectShown(t, turn, root, "a.py b.py/b.py")

	testenv.Must(t, view(t, turn, root)[0].Dismiss(t.Context()), turn.Prune())
	expectShown(t, turn, root)
}

func TestADismissalMovesNoStart(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, root, "a.py", "2")
	testenv.Must(t, view(t, turn, root)[0].Dismiss(t.Context()), turn.Prune())
	write(t, root, "b.py", "1")
	expectChanges(t, turn, root, "a.py 1>2", "b.py ->1")
	stop(t, turn, Stop{Check: Finished, IsBroken: true})
	expectShown(t, turn, root, "b.py/")
}

func TestATestThatPassesAgainLeavesItsTurn(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	broken := []BrokenTest{{TestFailure: api.TestFailure{ID: "mended"}}, {TestFailure: api.TestFailure{ID: "broken"}}}
	stop(t, turn, Stop{Check: Finished, IsBroken: true, Tests: Tests{Broken: broken}})
	testenv.Must(t, turn.MendTests(t.Context(), func(test BrokenTest) bool { return test.ID == "mended" }))
	if got := view(t, turn, root)[0].Tests.Broken; !slices.Equal(got, broken[1:]) {
		t.Errorf("the broken tests are %+v", got)
	}
}

func TestABrokenTestOutlastsARepairThatIsBrokenOff(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, root, "a.py", "2")
	broken := []BrokenTest{{TestFailure: api.TestFailure{ID: "broken"}}}
	stop(t, turn, Stop{Check: Finished, IsBroken: true, Blocks: true, Tests: Tests{Broken: broken}})
	stop(t, turn, Stop{Check: Skipped})
	if got := view(t, turn, root)[0].Tests.Broken; !slices.Equal(got, broken) {
		t.Errorf("the broken tests are %+v", got)
	}
}
