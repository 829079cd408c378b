package turn

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func stop(t *testing.T, turn *Turn, outcome Stop) {
	t.Helper()
	comparison, err := turn.Compare(t.Context())
	testenv.Must(t, err)
	if outcome.Blocks {
		_, err = turn.Block(t.Context())
	}
	testenv.Must(t, err, turn.End(t.Context(), comparison, outcome))
}

func meet(t *testing.T, turn *Turn, root string) {
	t.Helper()
	testenv.Must(t, turn.RecordRoot(t.Context(), fspath.Abs(root), nil))
}

// shell runs a script in which `commit` commits all that is on disk.
func shell(t *testing.T, dir, script string) {
	t.Helper()
	const prelude = "commit() { git add -A; git commit -qm step; }\n"
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com",
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// repository returns a checkout in which a.py and b.py are committed, and a script has run.
func repository(t *testing.T, script string) string {
	t.Helper()
	testenv.NeedsTools(t, "git")
	root := testenv.TempDir(t)
	write(t, root, "a.py", "1", "b.py", "1", ".gitignore", "trees\n")
	shell(t, root, "git init -qb main; commit\n"+script)
	return root
}

func TestWhatAPromptKeepsDependsOnTheStopBeforeIt(t *testing.T) {
	// The turn changes a.py, and b.py changes between its stop and the next prompt.
	const inTurn, between = "a.py 1>2", "b.py 1>2"
	blocks := Stop{Check: Finished, IsBroken: true, Blocks: true}
	for name, test := range map[string]struct {
		first, next Prompt
		stops       []Stop
		want        []string
	}{
		"no stop":           {want: []string{inTurn, between}},
		"an interruption":   {first: Prompt{ID: "1"}, next: Prompt{ID: "2"}, want: []string{inTurn, between}},
		"a clean stop":      {stops: []Stop{{Check: Finished}}},
		"the same turn":     {first: Prompt{ID: "1"}, next: Prompt{ID: "1"}, stops: []Stop{{Check: Finished}}, want: []string{between}},
		"a report":          {next: Prompt{IsReport: true}, stops: []Stop{{Check: Finished}}, want: []string{between}},
		"a subagent":        {stops: []Stop{{Check: Finished, HasSubagents: true}}, want: []string{between}},
		"half-done work":    {stops: []Stop{{Check: Finished, IsBroken: true, HasSubagents: true}}, want: []string{inTurn, between}},
		"an unfinished one": {stops: []Stop{{Check: Unfinished}}, want: []string{inTurn}},
		"too many of those": {stops: slices.Repeat([]Stop{{Check: Unfinished}}, maxUnfinished)},
		"aborted turns":     {stops: slices.Repeat([]Stop{{Check: Skipped}}, maxUnfinished), want: []string{inTurn}},
		"an unheeded block": {stops: []Stop{blocks}},
		"a repeated block":  {next: Prompt{RepeatsBlock: true}, stops: []Stop{blocks}, want: []string{inTurn, between}},
		"an interrupted repair": {
			first: Prompt{ID: "1"}, next: Prompt{ID: "2"}, stops: []Stop{blocks}, want: []string{between},
		},
		"a block that a person pastes": {
			next: Prompt{RepeatsBlock: true}, stops: []Stop{blocks, {Check: Finished, IsBroken: true}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := testenv.TempDir(t)
			write(t, root, "a.py", "1", "b.py", "1")
			turn := open(t)
			begin(t, turn, root, test.first)
			write(t, root, "a.py", "2")
			for _, outcome := range test.stops {
				stop(t, turn, outcome)
			}
			write(t, root, "b.py", "2")
			begin(t, turn, root, test.next)
			expectChanges(t, turn, root, test.want...)
		})
	}
}

func TestWhatIsWrittenDuringAStopsCheckIsLeftForTheNext(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, root, "a.py", "2")
	comparison, err := turn.Compare(t.Context())
	write(t, root, "a.py", "3")
	testenv.Must(t, err, turn.End(t.Context(), comparison, Stop{Check: Finished, HasSubagents: true}))
	expectChanges(t, turn, root, "a.py 2>3")
}

func TestAnEditAfterAStopIsNotExcusedByThePromptThatFollows(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	stop(t, turn, Stop{Check: Finished})
	meet(t, turn, root)
	write(t, root, "a.py", "2")
	begin(t, turn, root, Prompt{})
	expectChanges(t, turn, root, "a.py 1>2")
}

func TestAfterALongPauseUnjudgedChangesAreNamedAndDropped(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, root, "a.py", "2")
	testenv.Must(t, os.Chtimes(turn.dir.OS(), time.Time{}, time.Now().Add(-2*maxPause)))
	if dropped := begin(t, turn, root, Prompt{}); !slices.Equal(fspath.Strings(dropped), []string{root + "/a.py"}) {
		t.Errorf("%q were dropped, want a.py", dropped)
	}
	expectChanges(t, turn, root)
}

func TestAfterAnInterruptionOnlyAChangeOfBranchDropsCommittedChanges(t *testing.T) {
	for script, want := range map[string][]string{
		"git checkout -q other":                           {"a.py 1>2"},
		"git merge -q other":                              {"a.py 1>2"},
		"printf 2 > b.py; git checkout -qb third; commit": {"a.py 1>2", "b.py 1>2"},
	} {
		root := repository(t, "git checkout -qb other; printf 2 > b.py; commit; git checkout -q main")
		turn := open(t)
		begin(t, turn, root, Prompt{})
		shell(t, root, "printf 2 > a.py; "+script)
		if dropped := begin(t, turn, root, Prompt{}); len(dropped)+len(want) != 2 {
			t.Errorf("after %q, %q were dropped", script, dropped)
		}
		expectChanges(t, turn, root, want...)
	}
}

func TestANestedWorktreeCountsOnceTheSessionHasNamedIt(t *testing.T) {
	library := repository(t, "")
	root := repository(t, "git worktree add -q trees/ours; git worktree add -q trees/theirs; git worktree add -q trees/gone\n"+
		"git clone -q "+library+" vendored; git -c protocol.file.allow=always submodule -q add "+library+" module")
	turn := open(t)
	begin(t, turn, root, Prompt{})
	meet(t, turn, root+"/trees/ours")
	meet(t, turn, root+"/trees/gone")
	stop(t, turn, Stop{Check: Finished})
	begin(t, turn, root, Prompt{})
	write(t, root, "trees/ours/a.py", "2", "trees/theirs/a.py", "2", "vendored/a.py", "2", "module/a.py", "2")
	shell(t, root, "git worktree remove trees/gone")
	expectChanges(t, turn, root, "module/a.py 1>2", "trees/ours/a.py 1>2", "vendored/a.py 1>2")
}

func TestAWorktreeMetInMidTurnStartsBeforeTheTurnsCommits(t *testing.T) {
	root := repository(t, "printf 2 > a.py; commit")
	turn := open(t)
	begin(t, turn, root, Prompt{})
	shell(t, root, "git worktree add -q trees/new; cd trees/new; printf 3 > a.py; commit; rm b.py; printf 1 > c.py; printf 1 > notes.txt")
	meet(t, turn, root+"/trees/new")
	expectChanges(t, turn, root, "trees/new/a.py 2>3", "trees/new/b.py 1>-", "trees/new/c.py ->1")
}

func TestALostRecordIsTakenFromGitOrIsAFault(t *testing.T) {
	tracked := repository(t, "git clone -q . trees/clone; printf 2 > a.py; printf 2 > trees/clone/b.py")
	loose := testenv.TempDir(t)
	write(t, loose, "a.py", "1")
	turn := open(t)
	begin(t, turn, tracked, Prompt{IsReport: true})
	meet(t, turn, loose)
	meet(t, turn, testenv.TempDir(t))
	expectChanges(t, turn, tracked, "a.py 1>2", "trees/clone/b.py 1>2")
	comparison, err := turn.Compare(t.Context())
	want := []Fallback{{Root: fspath.Abs(tracked)}, {Root: fspath.Abs(loose), Fault: "it is in no git repository"}}
	if err != nil || !slices.Equal(comparison.Fallbacks, want) {
		t.Errorf("the fallbacks are %+v (%v), want %+v", comparison.Fallbacks, err, want)
	}
}

func TestGitAddsNothingToWhatAPromptHasRecorded(t *testing.T) {
	root := repository(t, "mkdir inner; cp a.py b.py inner; commit; rm inner/a.py; printf 2 > inner/b.py")
	turn := open(t)
	begin(t, turn, root+"/inner", Prompt{})
	write(t, root, "a.py", "2")
	meet(t, turn, root)
	expectChanges(t, turn, root, "a.py 1>2")
}

func TestARootOfAnEarlierTurnCountsOnlyIfTheAgentGoesBackToIt(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	other := repository(t, "printf 2 > a.py")
	meet(t, turn, other)
	stop(t, turn, Stop{Check: Finished})
	begin(t, turn, root, Prompt{})
	write(t, other, "b.py", "2")
	expectChanges(t, turn, other)
	meet(t, turn, other)
	expectChanges(t, turn, other, "b.py 1>2")
}
