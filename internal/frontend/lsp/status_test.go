package lsp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/patch"
)

// shownState holds the parts of the state that tell how things stand.
type shownState struct {
	Status struct {
		Level, Text string
		Lines       []string
	}
	Problems  []struct{ Level, Message, Remedy, Action, URI string }
	Proposals []struct {
		ID, Author, Folder, Level, Outcome, Title string
		Suppressions                              []struct{ Location *lsptest.Location }
		Files                                     []struct {
			Label, OldPath string
			Findings       []struct{ Blocking bool }
		}
	}
}

// show puts a state on the board, and returns what the server makes of it. A state with a telltale check goes first, to mark its arrival.
func (f fakeService) show(e *lsptest.Editor, state api.State) (shown shownState) {
	for _, step := range []api.State{{Checks: []api.Check{{ID: "pause"}}}, state} {
		f.states <- step
		for arrived := false; !arrived; time.Sleep(time.Millisecond) {
			var raw json.RawMessage
			e.Call("shadowlens/state", nil, &raw)
			arrived = strings.Contains(string(raw), `"pause"`) == (len(step.Checks) == 1 && step.Checks[0].ID == "pause")
		}
	}
	e.Call("shadowlens/state", nil, &shown)
	return shown
}

func harmless(s *fixture) *api.Proposal {
	p := brokenLib(s)
	p.Decision = api.ApplyPatch
	p.Introduced = nil
	return p
}

// runOf is an ended run of a proposal, with one command.
func runOf(p *api.Proposal, command api.Command) *api.Run {
	return &api.Run{
		ID: "r1", Root: p.Root, Patched: true, ProposalID: p.ID, Status: command.Status, Started: time.Now().Add(time.Hour),
		Profiles: []api.Profile{{Name: "python", Marker: "pyproject.toml", Commands: []api.Command{command}}},
	}
}

func TestATickMeansThatEverythingWasCheckedAndPassed(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib, "app.py": app})
	passed := api.Command{Text: "pytest", Status: api.Passed}
	failed := api.Command{Text: "pytest", Status: api.Failed, Failures: []api.TestFailure{{Test: "test_total"}}}
	failedBefore := api.Command{Text: "pytest", Status: api.Failed, Counts: &api.TestCounts{Total: 1, Ran: 1, FailedBefore: 1}}
	for i, c := range []struct {
		change      func(*api.Proposal) *api.Run
		title, text string
	}{
		{func(*api.Proposal) *api.Run { return nil }, "✓ no new problems ·", "passed"},
		{func(p *api.Proposal) *api.Run { return runOf(p, passed) }, "✓ no new problems, 1 of 1 command passed ·", "passed"},
		{func(p *api.Proposal) *api.Run {
			p.Introduced = []finding.Finding{{File: "lib.py", Severity: finding.Info}}
			return nil
		}, "✓ no new problems · Patch by an agent: 1 note", "passed"},
		{func(p *api.Proposal) *api.Run {
			p.Mode = config.Quick
			return runOf(p, passed)
		}, "? only the changed files were checked ·", "not fully checked"},
		{func(p *api.Proposal) *api.Run {
			p.NotChecked = []api.Gap{{File: "README.md"}}
			return nil
		}, "? not checked: README.md ·", "not fully checked"},
		{func(p *api.Proposal) *api.Run {
			run := runOf(p, passed)
			run.Doubts = []api.Doubt{{Subject: "lib", Reason: "is installed as a copy"}}
			return run
		}, "? tests may miss the patch ·", "not fully checked"},
		{func(p *api.Proposal) *api.Run {
			run := runOf(p, passed)
			run.Fingerprint = "of other files"
			return run
		}, "? out of date ·", "not fully checked"},
		{func(p *api.Proposal) *api.Run {
			p.Suppressions = []api.Suppression{{File: "lib.py", Line: 1, Text: "# noqa"}}
			return runOf(p, passed)
		}, "⚠ 1 suppression added ·", "1 suppression"},
		{func(p *api.Proposal) *api.Run { return runOf(p, failedBefore) }, "⚠ no new failure ·", "old failures"},
		{func(p *api.Proposal) *api.Run { return runOf(p, failed) }, "✗ 1 failing test ·", "1 failure"},
	} {
		p := harmless(s)
		p.ID = fmt.Sprint("p", i)
		state := api.State{Proposals: []*api.Proposal{p}}
		if run := c.change(p); run != nil {
			run.ID = fmt.Sprint("r", i)
			state.Runs = []*api.Run{run}
		}
		service.show(e, state)
		shown := awaitState(t, e, c.title, func(shown shownState) bool { return strings.HasPrefix(shown.Proposals[0].Title, c.title) })
		equal(t, "the status beside "+c.title, shown.Status.Text, c.text)
		equal(t, "the level of "+c.title, shown.Proposals[0].Level, shown.Status.Level)
		equal(t, "the lens", e.Lenses(s.path("lib.py"))[0].Command.Title, shown.Proposals[0].Title)
	}
	equal(t, "the status of an empty board", service.show(e, api.State{}).Status.Level, "idle")
}

// awaitState asks for the state until a condition holds.
func awaitState(t *testing.T, e *lsptest.Editor, what string, holds func(shownState) bool) shownState {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		var shown shownState
		e.Call("shadowlens/state", nil, &shown)
		if holds(shown) {
			return shown
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s; the state is %+v", what, shown)
		}
	}
}

func TestTheStatusIsTheWorstAndNamesTellFoldersAndSessionsApart(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib, "app.py": app})
	bad, twin, elsewhere := brokenLib(s), harmless(s), harmless(s)
	for i, p := range []*api.Proposal{bad, twin, elsewhere} {
		p.ID = fmt.Sprint("p", i)
		p.Author = api.Author{ID: fmt.Sprint("session", i), Name: "robot"}
	}
	elsewhere.Root = "/other/shop"
	shown := service.show(e, api.State{Proposals: []*api.Proposal{twin, bad, elsewhere}})
	equal(t, "the status", shown.Status.Level+": "+shown.Status.Text, "failed: 1 error")
	equal(t, "the worst line", shown.Status.Lines[0], shown.Proposals[1].Title)
	equal(t, "the other folder's title", shown.Proposals[2].Title, "✓ no new problems · Patch by robot in other/shop")
	if shown.Proposals[0].Author == shown.Proposals[1].Author {
		t.Errorf("two sessions in one folder are both %q", shown.Proposals[0].Author)
	}
	contains(t, e.Actions(s.path("app.py"))[0].Title, shown.Proposals[0].Author+" in "+shown.Proposals[0].Folder)

	lenses := titles(e.Lenses(s.path("lib.py")))
	equal(t, "the lenses of two proposals, on a line each", []string{lenses[2], lenses[7]}, []string{"0 Apply", "1 Apply"})
}

func TestARecheckOrAnEndingTakesTheTickAway(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib})
	other, rechecked := harmless(s), harmless(s)
	rechecked.ID = "p2"
	rechecked.Rechecking = true
	equal(t, "the status", service.show(e, api.State{Proposals: []*api.Proposal{other, rechecked}}).Status.Text, "checking")
	stale := brokenLib(s)
	stale.ID = "p4"
	stale.Rechecking = true
	equal(t, "the status beside a failure", service.show(e, api.State{Proposals: []*api.Proposal{brokenLib(s), stale}}).Status.Text, "1 error")
	ending := api.Ending{ID: "p3", Root: other.Root, Reason: "it no longer fits"}
	status := service.show(e, api.State{Proposals: []*api.Proposal{other}, Ended: []api.Ending{ending}}).Status
	equal(t, "the status", status.Level+": "+status.Text, "unchecked: 1 proposal ended")
	equal(t, "its first line", status.Lines[0], "? ended · Patch by an agent: it no longer fits")
}

func TestFilesAdviceAndSuppressionsAreToldApart(t *testing.T) {
	s, service, e := serveInProcess(t, files{"api/__init__.py": lib, "app.py": app})
	p := brokenLib(s)
	p.Changes = []patch.Change{
		{OldPath: "api/__init__.py", NewPath: "api/__init__.py", Old: []byte(lib), New: []byte(libBroken)},
		{OldPath: "db.py", NewPath: "src/db/__init__.py", Old: []byte(lib), New: []byte(lib)},
	}
	advice := p.Introduced[0]
	advice.Severity = finding.Info
	p.Introduced = append(p.Introduced, advice)
	p.Suppressions = []api.Suppression{{File: "api/__init__.py", Line: 1, Text: "# noqa"}}
	shown := service.show(e, api.State{Proposals: []*api.Proposal{p}}).Proposals[0]
	equal(t, "the files", fmt.Sprint(shown.Files), "[{api/__init__.py  []} {db/__init__.py db.py []} {app.py  [{true} {false}]}]")
	equal(t, "the suppression's file", shown.Suppressions[0].Location.URI, lsptest.URI(s.path("api/__init__.py")))
	marks := e.AwaitMarks(s.path("app.py"), call, call)
	equal(t, "the severities", fmt.Sprint(marks[0].Severity, marks[1].Severity), "2 3")
}

func TestAFailingTestInANewFileIsMarkedInItsPreview(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib})
	p := &api.Proposal{
		ID: "p1", Root: fspath.FromOS(s.root), Decision: api.ApplyPatch,
		Changes: []patch.Change{{NewPath: "test_lib.py", New: []byte(testLib)}},
	}
	failure := api.TestFailure{Test: "test_total", File: "test_lib.py", Line: 5}
	run := runOf(p, api.Command{Text: "pytest", Status: api.Failed, Failures: []api.TestFailure{failure}})
	service.show(e, api.State{Proposals: []*api.Proposal{p}, Runs: []*api.Run{run}})
	var preview struct {
		Files []struct{ Diagnostics []struct{ Message string } }
	}
	e.Call("shadowlens/preview", object{"proposalId": p.ID}, &preview)
	equal(t, "the marks", fmt.Sprint(preview.Files[0].Diagnostics), "[{Proposed patch: test_total failed}]")
}
