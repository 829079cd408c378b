package lsp_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

const (
	pytest  = "pytest -q -p no:cacheprovider"
	testLib = "from lib import total\n\n\ndef test_total():\n    assert total(1) == 1\n"
	libOff  = "def total(price: int) -> int:\n    return price + 1\n"
	// assertion is the range of the assertion in testLib.
	assertion = "4:4-4:24"
)

func newProject(t *testing.T, source string, commands ...string) *fixture {
	s := newFixture(t, files{"pyproject.toml": "", "lib.py": source, "test_lib.py": testLib})
	s.configure(commands...)
	return s
}

func (s *fixture) configure(commands ...string) {
	content, err := json.Marshal(object{"timeoutMs": 600_000, "profiles": object{"python": object{"markers": []string{"pyproject.toml"}, "commands": commands}}})
	testenv.Must(s.t, err)
	testenv.Must(s.t, os.WriteFile(s.profiles(), content, 0o600))
}

func (s *fixture) editorWithState() *lsptest.Editor {
	can := lsptest.Plain()
	can.StateNotifications = true
	return s.editor(can)
}

type shownRun struct {
	Status, ProposalID string
	Outdated           bool
	Commands           []struct{ Status, Log string }
	Failures           []struct{ Location *lsptest.Location }
}

// awaitRuns waits until the runs have these statuses, with "!" after one that is out of date and "*" after one with a running command.
func awaitRuns(e *lsptest.Editor, want string) []shownRun {
	var runs []shownRun
	e.Await("the runs "+want, func(seen lsptest.Seen) bool {
		var state struct{ Runs []shownRun }
		if json.Unmarshal(seen.State, &state) != nil {
			return false
		}
		var got []string
		for _, r := range state.Runs {
			if r.Outdated {
				r.Status += "!"
			} else if len(r.Commands) > 0 && r.Commands[0].Status == "running" {
				r.Status += "*"
			}
			got = append(got, r.Status)
		}
		runs = state.Runs
		return strings.Join(got, " ") == want
	})
	return runs
}

func titles(lenses []lsptest.Lens) (list []string) {
	for _, lens := range lenses {
		list = append(list, strconv.Itoa(int(lens.Range.Start.Line))+" "+lens.Command.Title)
	}
	return list
}

func commandWith(t *testing.T, verb string, argument object) lsptest.Command {
	encoded, err := json.Marshal(argument)
	testenv.Must(t, err)
	return lsptest.Command{Command: "shadowlens." + verb, Arguments: []json.RawMessage{encoded}}
}

func TestAnEarlierRunShowsAtItsFailuresAndCanBeRepeated(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, libOff, pytest)
	out, _ := s.command("verify").CombinedOutput() // it fails, as the report says
	contains(t, string(out), "verify: FAILED")
	e, path := s.editorWithState(), s.path("test_lib.py")
	mark := e.AwaitMarks(path, assertion)[0]
	equal(t, "the severity", mark.Severity, 1)
	contains(t, mark.Message, "test_total failed: assert 2 == 1")
	shown := awaitRuns(e, "failed")[0]
	equal(t, "the location", shown.Failures[0].Location.Range.String(), assertion)

	marker := e.Lenses(s.path("pyproject.toml"))
	contains(t, titles(marker)[0], "0 ✗ 1 failing test · Verify python: 0 of 1 command passed · ")
	equal(t, "the offers", titles(marker)[1:], []string{"0 Run again", "0 Show log"})
	equal(t, "the actions", len(e.Actions(path)), 2)
	e.Open(path, "# unsaved\n"+testLib)
	e.AwaitMarks(path, "5:4-5:24")
	contains(t, titles(e.Lenses(path))[0], "4 ✗ test_total failed")

	var opened struct{ URI string }
	equal(t, "show log", e.Execute(marker[2].Command), "")
	e.Next("window/showDocument", &opened)
	equal(t, "the log", lsptest.Path(opened.URI), shown.Commands[0].Log)
	contains(t, e.Execute(commandWith(t, "showLog", object{"log": s.path("lib.py")})), "no current verification has that log")
	testenv.Must(t, os.Remove(shown.Commands[0].Log))
	contains(t, e.Execute(latest("showLog")), "has been removed")

	s.write(files{"lib.py": lib})
	e.Notify("textDocument/didSave", object{"textDocument": object{"uri": lsptest.URI(s.path("lib.py"))}})
	awaitRuns(e, "failed!")
	contains(t, titles(e.Lenses(path))[0], "files have changed since")
	equal(t, "run again", e.Execute(marker[1].Command), "")
	contains(t, e.Message(), "✓ 1 of 1 command passed · Verify python")
	awaitRuns(e, "passed")
	e.AwaitMarks(path)

	s.write(files{"unannounced.py": ""})
	awaitRuns(e, "passed!")
}

func TestAProposalsFailuresAreMappedBackThroughItsPatch(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, lib, pytest)
	e, path := s.editorWithState(), s.path("test_lib.py")
	s.propose(s.diff(files{"lib.py": libOff, "test_lib.py": "# one\n# two\n" + testLib}))
	awaitRefresh(t, e)
	equal(t, "verify", e.Execute(e.Lenses(s.path("lib.py"))[3].Command), "")
	contains(t, e.Message(), "✗ 1 failing test · Verify python with the proposal by command line")
	mark := e.AwaitMarks(path, assertion)[0]
	equal(t, "the severity", mark.Severity, 2)
	contains(t, mark.Message, "Proposed patch: test_total failed")
	contains(t, strings.Join(titles(e.Lenses(path)), "\n"), "3 ✗ Proposed patch: test_total failed")
	contains(t, titles(e.Lenses(s.path("lib.py")))[0], "✗ 1 failing test · Patch by command line")
	equal(t, "the real file", s.read("lib.py"), lib)

	equal(t, "verify the real tree", e.Execute(commandWith(t, "verify", object{"root": s.root})), "")
	contains(t, e.Message(), "✓ 1 of 1 command passed · Verify python")
	awaitRuns(e, "failed passed")
	equal(t, "dismiss", e.Execute(latest("dismiss")), "")
	awaitRuns(e, "passed")
	e.AwaitMarks(path)
}

func TestARunThatIsCutShortGivesWayToTheLastResult(t *testing.T) {
	s := newProject(t, lib, "true")
	e := s.editorWithState()
	equal(t, "verify", e.Execute(latest("verify")), "")
	contains(t, e.Message(), "✓")

	s.configure("echo $$ > ../pid.tmp; mv ../pid.tmp ../pid; exec sleep $(echo 600)")
	// started waits for the command, and returns a function that waits for its end.
	started := func() func() {
		awaitRuns(e, "passed running*")
		pid := 0
		eventually(t, "the command to start", func() bool {
			pid, _ = strconv.Atoi(strings.TrimSpace(s.read("../pid")))
			return pid > 0
		})
		testenv.Must(t, os.Remove(s.path("../pid")))
		return func() {
			awaitRuns(e, "passed")
			eventually(t, "the command to end", func() bool { return syscall.Kill(pid, 0) != nil })
		}
	}
	equal(t, "verify", e.Execute(latest("verify")), "")
	ended := started()
	lenses := strings.Join(titles(e.Lenses(s.path("pyproject.toml"))), "\n")
	contains(t, lenses, "… running echo")
	contains(t, lenses, `sleep \$(`)
	contains(t, e.Execute(latest("verify")), "running already")
	e.Notify("window/workDoneProgress/cancel", object{"token": e.Await("a bar", func(seen lsptest.Seen) bool { return seen.Cancellable != "" }).Cancellable})
	contains(t, e.Message(), "cancelled")
	ended()

	other := s.editor(lsptest.Capabilities{})
	equal(t, "verify", other.Execute(latest("verify")), "")
	ended = started()
	other.Call("shutdown", object{}, nil)
	other.Notify("exit", object{})
	equal(t, "the exit status", other.ExitStatus(), 0)
	ended()

	shell := s.command("verify")
	testenv.Must(t, shell.Start())
	started()
	testenv.Must(t, shell.Process.Kill())
	_ = shell.Wait() // it was killed
	awaitRuns(e, "passed")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestAnUntrustedWorkspaceShowsResultsAndRunsNothing(t *testing.T) {
	s := newProject(t, lib, "echo x >> ../ran")
	testenv.Must(t, s.command("verify").Run())
	s.propose(s.diff(files{"notes.txt": "a\n"}))
	e := s.editor(lsptest.Capabilities{NoVerify: true, StateNotifications: true})
	awaitRuns(e, "passed")
	equal(t, "the offers", titles(e.Lenses(s.path("pyproject.toml")))[1:], []string{"0 Show log"})
	equal(t, "the actions of the proposal and its new file", len(e.Actions(s.path("lib.py"))), 4)
	contains(t, e.Execute(latest("verify")), "turned that off")
	equal(t, "the runs", s.read("../ran"), "x\n")
}

func TestVerifyNamesWhatKeepsItFromRunning(t *testing.T) {
	s := newProject(t, lib, "true")
	e := s.editor(lsptest.Plain())
	contains(t, e.Execute(latest("showLog")), "has a log yet")
	contains(t, e.Execute(commandWith(t, "verify", object{"root": t.TempDir()})), "outside the editor's folders")
	contains(t, e.Execute(commandWith(t, "verify", object{"root": "shop"})), "neither an absolute path")
	contains(t, e.Execute(commandWith(t, "verify", object{"proposalId": "gone"})), "has ended")
	contains(t, e.Execute(commandWith(t, "verify", object{"proposalId": "gone", "root": s.root})), "not both")
	contains(t, e.Execute(commandWith(t, "verify", object{"tests": "some"})), "must be all or affected")

	testenv.Must(t, os.Remove(s.path("pyproject.toml")), os.Remove(s.path("test_lib.py")))
	equal(t, "verify", e.Execute(commandWith(t, "verify", object{"root": lsptest.URI(s.root)})), "")
	contains(t, e.Message(), "No verify profile matches")
	testenv.Must(t, os.WriteFile(s.profiles(), []byte("{"), 0o600))
	equal(t, "verify", e.Execute(latest("verify")), "")
	contains(t, e.Message(), s.profiles())
}

func TestARunThatMayMissThePatchIsNoPass(t *testing.T) {
	s := newProject(t, lib, "true")
	s.configure("test -f " + s.path("lib.py"))
	e := s.editorWithState()
	s.propose(s.diff(files{"lib.py": libOff}))
	awaitRefresh(t, e)
	equal(t, "verify", e.Execute(latest("verify")), "")
	contains(t, e.Message(), "? tests may miss the patch · Verify python with the proposal by command line")
}

func TestTheNoticeOfAFailureOffersItsLogAndSaysWhereProfilesAre(t *testing.T) {
	s := newProject(t, lib, "no-such-program")
	can := lsptest.Plain()
	can.MessageButtons = true
	e := s.editor(can)
	equal(t, "verify", e.Execute(latest("verify")), "")
	var notice struct{ Message string }
	e.Next("window/showMessageRequest", &notice)
	contains(t, notice.Message, "✗ command not found: no-such-program · Verify python")
	contains(t, notice.Message, s.profiles())
	var shown struct{ URI string }
	e.Next("window/showDocument", &shown)
	log, err := os.ReadFile(lsptest.Path(shown.URI))
	testenv.Must(t, err)
	contains(t, string(log), "no-such-program")
}
