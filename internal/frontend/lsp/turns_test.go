package lsp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

type listedTurn struct {
	ID, Author, Level, Outcome string
	Active, Checking           bool
	Files                      []struct{ Path, Status string }
	Suppressions, Tests        []struct{ Location *lsptest.Location }
	NotChecked                 []struct{ Reason string }
}

// hook sends a session's event as Claude Code would. environ is added to the hook's environment.
func (s *fixture) hook(session, event string, flags []string, environ ...string) {
	s.t.Helper()
	payload, err := json.Marshal(object{"session_id": session, "cwd": s.root, "hook_event_name": event, "stop_hook_active": true})
	testenv.Must(s.t, err)
	cmd := s.command(append([]string{"hook"}, flags...)...)
	cmd.Env = append(cmd.Env, environ...)
	cmd.Stdin = bytes.NewReader(payload)
	testenv.Must(s.t, cmd.Run())
}

func (s *fixture) prompt(session string, flags ...string) { s.hook(session, "UserPromptSubmit", flags) }
func (s *fixture) stop(session string, flags ...string)   { s.hook(session, "Stop", flags) }

// awaitTurns waits until the turns have been checked, and have these outcomes. That of an active one ends in "*".
func awaitTurns(t *testing.T, e *lsptest.Editor, want ...string) (turns []listedTurn) {
	t.Helper()
	var got []string
	defer func() { equal(t, "the turns", strings.Join(got, "; "), strings.Join(want, "; ")) }()
	e.Await("the turns", func(seen lsptest.Seen) bool {
		var state struct{ Turns []listedTurn }
		if json.Unmarshal(seen.State, &state) != nil {
			return false
		}
		turns = state.Turns
		got = lists.Map(turns, func(turn listedTurn) string {
			if turn.Checking && turn.Level == "passed" {
				t.Errorf("a turn has a tick while it is checked: %+v", turn)
			}
			return turn.Outcome + map[bool]string{true: "*"}[turn.Active] + map[bool]string{true: "…"}[turn.Checking]
		})
		return strings.Join(got, "; ") == strings.Join(want, "; ")
	})
	return turns
}

func lensTitles(lenses []lsptest.Lens) []string {
	return lists.Map(lenses, func(l lsptest.Lens) string { return l.Command.Title })
}

func TestWhatATurnBreaksStaysUntilItIsMended(t *testing.T) {
	s := newShop(t)
	e, path := s.editorWithState(), s.path("app.py")
	s.prompt("one")
	s.write(files{"lib.py": libBroken, "new.py": "X: int = ''  # type: ignore\n"})
	turn := awaitTurns(t, e, "1 new error*")[0]
	mark := e.AwaitMarks(path, call)[0]
	equal(t, "the mark", mark.Message, `Turn by `+turn.Author+`: Argument missing for parameter "tax"`)
	equal(t, "its severity", mark.Severity, 1)
	equal(t, "the files", turn.Files, []struct{ Path, Status string }{{"lib.py", "modified"}, {"new.py", "created"}, {"app.py", "untouched"}})
	equal(t, "the suppression", turn.Suppressions[0].Location.URI, lsptest.URI(s.path("new.py")))

	e.Open(path, "# unsaved\n"+app)
	e.AwaitMarks(path, "3:0-3:8")
	lenses := e.Lenses(path)
	equal(t, "the commands", lensTitles(lenses[1:]), []string{"Changes", "Copy for the agent", "Dismiss"})
	equal(t, "their line", lenses[0].Range.Start.Line, 3)
	equal(t, "the actions", len(e.Actions(s.path("lib.py"))), 3)
	e.Close(path)

	var preview struct {
		Files []struct{ Original, Patched string }
	}
	e.Call("shadowlens/preview", object{"turnId": turn.ID, "path": "lib.py"}, &preview)
	equal(t, "the preview", preview.Files, []struct{ Original, Patched string }{{lib, libBroken}})
	contains(t, openedText(t, e, lenses[1].Command), "+def total(price: int, tax: int)")
	message := openedText(t, e, lenses[2].Command)
	contains(t, message, `- app.py:3:1 error (pyright reportCallIssue): Argument missing for parameter "tax"`)
	contains(t, message, "- new.py:1 # type: ignore")

	// The person breaks more after the stop, and the next turn is clean.
	s.stop("one")
	equal(t, "the turn after its stop", awaitTurns(t, e, "1 new error")[0].ID, turn.ID)
	s.write(files{"app.py": app + "total(2)\n", "mine.py": "nope  # noqa: E501\n"})
	s.prompt("one")
	s.write(files{"other.py": "X = 1\n"})
	s.stop("one")
	turn = awaitTurns(t, e, "1 new error", "no new problems")[0]
	equal(t, "the files and suppressions", []int{len(turn.Files), len(turn.Suppressions)}, []int{3, 1})
	s.prompt("one")
	awaitTurns(t, e, "1 new error")
	s.stop("one")

	testenv.Must(t, s.command("daemon", "stop").Run())
	later := s.editorWithState()
	later.AwaitMarks(path, call)

	// Half a repair only changes the message.
	s.write(files{"lib.py": strings.ReplaceAll(libBroken, "tax", "vat")})
	later.Await("the new message", func(seen lsptest.Seen) bool { return bytes.Contains(seen.State, []byte("vat")) })
	awaitTurns(t, later, "1 new error")
	s.write(files{"app.py": strings.ReplaceAll(app, "(1)", "(1, 2)")})
	awaitTurns(t, later, "1 suppression added")
	later.AwaitMarks(path)
	s.write(files{"new.py": "X = 1\n"})
	awaitTurns(t, later)

	// A later turn that leaves nothing fit to check does not bring the mended one back.
	s.prompt("one")
	s.write(files{"pyproject.toml": "[project\n"})
	awaitTurns(t, later, "settings broken*")
}

// openedText runs a command, and returns the text of the file that it opens.
func openedText(t *testing.T, e *lsptest.Editor, command lsptest.Command) string {
	t.Helper()
	equal(t, command.Title, e.Execute(command), "")
	var opened struct{ URI string }
	e.Next("window/showDocument", &opened)
	content, err := os.ReadFile(lsptest.Path(opened.URI))
	testenv.Must(t, err)
	return string(content)
}

func TestTwoAgentsShareAMarkAndADismissalHoldsForAllEditors(t *testing.T) {
	s := newShop(t)
	e, other := s.editorWithState(), s.editorWithState()
	s.prompt("two")
	s.prompt("one")
	s.write(files{"lib.py": libBroken + "X: int = ''  # type: ignore\n"})
	s.stop("two")
	turns := awaitTurns(t, e, "1 new error", "1 new error*")
	e.AwaitMarks(s.path("app.py"), call)
	var state struct{ Status struct{ Text string } }
	e.Call("shadowlens/state", nil, &state)
	equal(t, "the status", state.Status.Text, "1 error")
	s.write(files{"app.py": strings.ReplaceAll(app, "(1)", "(1, 2)")})
	awaitTurns(t, e, "1 suppression added", "1 suppression added*")
	e.Call("shadowlens/state", nil, &state)
	equal(t, "the status once the error is mended", state.Status.Text, "1 suppression")
	s.write(files{"app.py": app})
	awaitTurns(t, other, "1 new error", "1 new error*")

	for _, turn := range turns {
		equal(t, "dismiss", e.Execute(commandWith(t, "dismiss", object{"turnId": turn.ID})), "")
	}
	awaitTurns(t, other)
	other.AwaitMarks(s.path("app.py"))
	contains(t, other.Execute(commandWith(t, "copyTurn", object{"turnId": turns[0].ID})), "no longer shown")

	// The agent that is still at work answers for what it does next.
	s.write(files{"new.py": "X = nope\n"})
	equal(t, "the files", len(awaitTurns(t, other, "1 new error, 1 new warning*")[0].Files), 1)
	other.AwaitMarks(s.path("app.py"))
}

func TestATurnThatCannotBeCheckedHasNoTick(t *testing.T) {
	s := newShop(t)
	e := s.editorWithState()
	s.hook("one", "UserPromptSubmit", nil, "SHADOWLENS_PYRIGHT="+s.path("../gone"), "SHADOWLENS_PYRIGHT_LANGSERVER="+s.path("../gone"))
	s.write(files{"lib.py": lib + "X: int = 1\n"})
	e.Await("an unchecked turn", func(seen lsptest.Seen) bool {
		var state struct{ Turns []listedTurn }
		if json.Unmarshal(seen.State, &state) != nil || len(state.Turns) == 0 || state.Turns[0].Checking {
			return false
		}
		equal(t, "the level", state.Turns[0].Level, "unchecked")
		contains(t, fmt.Sprint(state.Turns[0].NotChecked), "pyright")
		return true
	})
}

func TestATurnHasNoTickForAFileThatNoCheckerReads(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "page.html": "old\n", "pyproject.toml": "[tool.shop]\ntemplate = 'page.html'\n"})
	e := s.editorWithState()
	s.prompt("one")
	s.write(files{"page.html": "new\n"})
	equal(t, "the level for the template alone", awaitTurns(t, e, "nothing was checked*")[0].Level, "unchecked")
	s.write(files{"lib.py": lib + "X: int = 1\n"})
	equal(t, "the level beside a checked file", awaitTurns(t, e, "not checked: page.html*")[0].Level, "unchecked")
}

func TestABrokenTestOutlastsTheDaemonUntilARunPassesIt(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, lib, pytest)
	path := s.path("test_lib.py")
	testenv.Must(t, s.command("trust", "--yes").Run())
	e := s.editorWithState()
	s.prompt("one", "--tests")
	s.write(files{"lib.py": libOff})
	s.stop("one", "--tests")
	equal(t, "the test's place", awaitTurns(t, e, "1 broken test")[0].Tests[0].Location.Range.String(), assertion)
	awaitRuns(e, "failed")
	e.AwaitMarks(path, assertion) // the run has it too

	testenv.Must(t, s.command("daemon", "stop").Run())
	later := s.editorWithState()
	equal(t, "the severity", later.AwaitMarks(path, assertion)[0].Severity, 1)
	s.write(files{"lib.py": lib + "# mended\n"})
	later.Await("the note", func(seen lsptest.Seen) bool { return bytes.Contains(seen.State, []byte("files have changed since")) })
	lenses := later.Lenses(path)
	contains(t, lenses[0].Command.Title, "test_total failed")
	contains(t, lenses[0].Command.Title, "(files have changed since)")
	equal(t, "run the tests again", later.Execute(lenses[1].Command), "")
	contains(t, later.Message(), "passed")
	awaitTurns(t, later, "no new problems")
}

func TestTheRunOfAStopGoesWithItsTurn(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, lib, pytest)
	path := s.path("test_lib.py")
	testenv.Must(t, s.command("trust", "--yes").Run())
	e := s.editorWithState()
	breakTest := func() listedTurn {
		s.prompt("one", "--tests")
		s.write(files{"lib.py": libOff})
		s.stop("one", "--tests")
		awaitRuns(e, "failed")
		e.AwaitMarks(path, assertion)
		return awaitTurns(t, e, "1 broken test")[0]
	}
	breakTest()
	s.write(files{"lib.py": lib})
	awaitTurns(t, e, "no new problems")
	e.AwaitMarks(path)

	equal(t, "dismiss", e.Execute(commandWith(t, "dismiss", object{"turnId": breakTest().ID})), "")
	awaitTurns(t, e)
	e.AwaitMarks(path)

	// A test that has been turned off cannot show that it is broken.
	s.write(files{"lib.py": lib})
	s.prompt("one", "--tests")
	s.write(files{"lib.py": libOff, "conftest.py": "import pytest\n\n\ndef pytest_runtest_setup() -> None:\n    pytest.skip()\n"})
	s.stop("one", "--tests")
	contains(t, fmt.Sprint(awaitTurns(t, e, "not fully checked")[0].NotChecked), "turned off 1 test")
}
