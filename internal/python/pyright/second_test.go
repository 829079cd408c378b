package pyright

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs/mirror"
)

// padding makes a module wide without making it slow.
var padding = strings.Repeat("\n", wideLines)

const sizeModule = "size: %s\n"

// newWideEditor has a module that is wide and has one old error. Its checks are strict, and so take both sides whole.
func newWideEditor(t *testing.T, hasRoom func(int64) bool) *editor {
	t.Helper()
	e := newEditor(t, "{}", map[string]string{
		"lib.py": fmt.Sprintf(sizeModule, "int"),
		"app.py": "from lib import size\nsize + 1\nsize + ''\nold\n" + padding,
	})
	e.adjust = func(job *check.Job) {
		job.Mode = config.Strict
		job.HasRoom = hasRoom
	}
	return e
}

// expectBothSides makes an edit on disk first, so that the original must be checked.
func (e *editor) expectBothSides(t *testing.T, comment string) {
	t.Helper()
	e.write(t, "lib.py", fmt.Sprintf(sizeModule, "int  # "+comment))
	e.expect(t, "lib.py", fmt.Sprintf(sizeModule, "str"), "+app.py:2", "-app.py:3")
}

func always(int64) bool { return true }

func TestASecondServerChecksTheOriginalOfAWideCheck(t *testing.T) {
	var asked []int64
	e := newWideEditor(t, func(memory int64) bool {
		asked = append(asked, memory)
		return true
	})
	e.expectBothSides(t, "starts it")
	second := e.SecondProcess()
	e.expectBothSides(t, "keeps it")
	if second == nil || second != e.SecondProcess() || !slices.Equal(e.steps, []string{"Checking the patch 2"}) {
		t.Fatalf("the second server was %v and is %v, and the first took the steps %q", second, e.SecondProcess(), e.steps)
	}
	if len(asked) != 2 || asked[0] < check.FreshMemory || asked[1] != 0 {
		t.Errorf("it asked for room for %v bytes", asked)
	}
	if !e.stateOf(e.disk).Findings.Has(e.root.Child("app.py")) {
		t.Error("the baseline has not learnt from the second server")
	}

	mirrored := e.second.Mirror.Path(e.root)
	e.runner.Stop()
	<-second.Done()
	if _, err := os.Stat(mirrored.OS()); err == nil {
		t.Error("the second mirror outlives the session")
	}
}

func TestNoSecondServerStartsWithoutRoomOrForLittleWork(t *testing.T) {
	hasRoom := false
	e := newWideEditor(t, func(int64) bool { return hasRoom })
	e.expectBothSides(t, "no room")
	hasRoom = true
	e.write(t, "app.py", "from lib import size\nsize + 1\nsize + ''\n")
	e.expectBothSides(t, "little work")
	if e.SecondProcess() != nil {
		t.Error("a second server runs")
	}
}

func TestTheFirstServerTakesOverFromASecondThatFails(t *testing.T) {
	e := newWideEditor(t, always)
	strict := e.adjust
	for name, fault := range map[string]func(){
		"it is ended":          func() { e.SecondProcess().Stop() },
		"its mirror is robbed": func() { testenv.Must(t, os.Remove(e.second.Mirror.Path(e.root.Child("app.py")).OS())) },
	} {
		e.adjust = strict
		e.expectBothSides(t, "before "+name)
		e.adjust = func(job *check.Job) {
			strict(job)
			job.HasRoom = func(int64) bool {
				fault()
				return true
			}
		}
		e.expectBothSides(t, name)
	}
	e.adjust = strict
	e.expectBothSides(t, "afterwards")
	if e.SecondProcess() == nil {
		t.Error("no second server starts again")
	}
}

func TestASecondServerThatNeverAnswersLosesNoFinding(t *testing.T) {
	e := newWideEditor(t, always)
	e.second.Mirror = mirror.New(e.root.Child("lib.py")) // No directory can be made there.
	e.expectBothSides(t, "it cannot start")
	if want := []string{"Checking the patch 2", "Checking the original 2"}; !slices.Equal(e.steps, want) {
		t.Errorf("the steps were %q, want %q", e.steps, want)
	}
}

func TestAPatchIsNotBlamedForAPackageThatTwoServersWouldReadDifferently(t *testing.T) {
	t.Parallel()
	testenv.NeedsTools(t, "pyright-langserver")
	e := worktree(t, map[string]string{installed + "dep/a/b.py": "from far import rate as rate\n", installed + "far/__init__.py": "rate = ''\n"})
	e.start(t, fspath.Abs(testenv.TempDir(t)))
	e.prefetch(t)
	e.write(t, installed+"far/__init__.py", "rate = 1\n")
	e.adjust = func(job *check.Job) {
		job.Mode = config.Strict
		job.HasRoom = always
	}
	e.expect(t, "main.py", "import app\nprint(app)\n")
}
