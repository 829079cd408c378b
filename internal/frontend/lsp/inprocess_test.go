package lsp_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	wiring "shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// The tests of this file need no outside tool: they serve in this process, from a board that the test fills.

// fakeService shows each state that is sent to it, and has every proposal that it is asked for.
type fakeService struct {
	api.Service

	states  chan api.State
	notices chan string
}

func (fakeService) Warm(context.Context, api.Target) error { return nil }

func (fakeService) Saved(context.Context) error { return nil }

func (f fakeService) Watch(ctx context.Context, _ []fspath.Abs, show func(api.State)) error {
	for {
		select {
		case state := <-f.states:
			show(state)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (fakeService) Proposal(_ context.Context, id string) (*api.Proposal, error) {
	return &api.Proposal{ID: id}, nil
}

func (f fakeService) Dismiss(context.Context, string) error {
	f.states <- api.State{}
	return nil
}

// soundSetup finds no fault in any folder.
type soundSetup struct{ lsp.Setup }

func (soundSetup) Inspect(context.Context, api.Target) (*api.Inspection, error) {
	return &api.Inspection{}, nil
}

func (soundSetup) Outage() error { return nil }

func serveInProcess(t *testing.T, content files) (*fixture, fakeService, *lsptest.Editor) {
	s := newWorkspace(t, content)
	service := fakeService{states: make(chan api.State, 1), notices: make(chan string, 1)}
	e := lsptest.Connect(t, lsptest.Plain(), func(ctx context.Context, in io.Reader, out, stderr io.Writer) func() int {
		return func() int {
			err := lsp.Serve(ctx, lsp.Options{
				Language: wiring.New().Language,
				Service:  service, Setup: soundSetup{}, Notices: service.notices, Files: project.FileTypes{Sources: []string{".py"}},
				RuntimeDir: fspath.FromOS(s.runtimeDir), In: in, Out: out, Log: zerolog.New(zerolog.SyncWriter(stderr)),
			})
			if err != nil {
				t.Error(err)
			}
			return 0
		}
	})
	e.Initialize(object{"workspaceFolders": lsptest.Folders(s.root)})
	return s, service, e
}

// brokenLib is a proposal that changes notes.txt and lib.py, and so breaks the call in app.py.
func brokenLib(s *fixture) *api.Proposal {
	return &api.Proposal{
		ID: "p1", Root: fspath.FromOS(s.root), Decision: api.RevisePatch, FilesChecked: 2,
		Changes: []patch.Change{
			{OldPath: "notes.txt", NewPath: "notes.txt", Old: []byte("total = 1\n"), New: []byte("total = 2\n")},
			{OldPath: "lib.py", NewPath: "lib.py", Old: []byte(lib), New: []byte(libBroken)},
		},
		Introduced: []finding.Finding{{
			File: "app.py", Severity: finding.Error, Message: "an argument is missing",
			Range: finding.Range{StartLine: 3, StartColumn: 1, EndLine: 3, EndColumn: 9},
		}},
		Sources: map[fspath.Rel][]byte{"app.py": []byte(app)},
	}
}

func TestAProposalIsShownPreviewedAndApplied(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib, "app.py": app, "notes.txt": "total = 1\n"})
	service.states <- api.State{Proposals: []*api.Proposal{brokenLib(s)}}
	mark := e.AwaitMarks(s.path("app.py"), call)[0]
	equal(t, "the cause, which is in a source file", mark.RelatedInformation[0].Location.URI, lsptest.URI(s.path("lib.py")))
	lenses := e.Lenses(s.path("lib.py"))
	equal(t, "the lenses", titles(lenses), []string{"0 ✗ 1 new error · Patch by an agent", "0 Preview", "0 Apply", "0 Verify", "0 Dismiss"})

	equal(t, "preview", e.Execute(lenses[1].Command), "")
	var shown struct{ URI string }
	e.Next("window/showDocument", &shown)
	equal(t, "the lenses of the preview", titles(e.Lenses(lsptest.Path(shown.URI)))[1:], []string{"0 Apply", "0 Verify", "0 Dismiss"})

	equal(t, "apply", e.Execute(lenses[2].Command), "")
	contains(t, e.Message(), "Applied the patch")
	equal(t, "lib.py", s.read("lib.py"), libBroken)
	e.AwaitMarks(s.path("app.py"))
}

func TestApplyWarnsOfAVerdictThatIsNotKnownYet(t *testing.T) {
	for name, isRechecking := range map[string]bool{"with a verdict": false, "during a recheck": true} {
		t.Run(name, func(t *testing.T) {
			s, service, e := serveInProcess(t, files{"lib.py": lib, "notes.txt": "total = 1\n"})
			p := brokenLib(s)
			p.Rechecking = isRechecking
			service.states <- api.State{Proposals: []*api.Proposal{p}}
			awaitRefresh(t, e)
			equal(t, "apply", e.Execute(latest("apply")), "")
			equal(t, "the warning", strings.Contains(e.Message(), "it had no new verdict yet"), isRechecking)
			equal(t, "lib.py", s.read("lib.py"), libBroken)
		})
	}
}

func TestAPassWithSuppressionsGetsAWarningSign(t *testing.T) {
	s, service, e := serveInProcess(t, files{"lib.py": lib})
	p := brokenLib(s)
	p.Decision = api.ApplyPatch
	p.Introduced = nil
	p.Suppressions = []api.Suppression{{File: "lib.py", Line: 1, Text: "# noqa"}}
	service.states <- api.State{Proposals: []*api.Proposal{p}}
	awaitRefresh(t, e)
	equal(t, "the verdict", titles(e.Lenses(s.path("lib.py")))[0], "0 ⚠ 1 suppression added · Patch by an agent")
}

func TestAFailureInAFileThatChangedSinceTheRunShowsAtItsTest(t *testing.T) {
	s, service, e := serveInProcess(t, files{"test_lib.py": testLib})
	for _, c := range []struct {
		id      string
		started time.Time
		want    string
	}{
		{"after the edit", time.Now().Add(time.Hour), assertion},
		{"before the edit", time.Now().Add(-time.Hour), "3:0-3:17"},
	} {
		failure := api.TestFailure{Test: "test_total", File: "test_lib.py", Line: 5}
		command := api.Command{Text: "pytest", Status: api.Failed, Failures: []api.TestFailure{failure}}
		service.states <- api.State{Runs: []*api.Run{{
			ID: c.id, Root: fspath.FromOS(s.root), Status: api.Failed, Started: c.started, Ended: c.started,
			Profiles: []api.Profile{{Name: "python", Marker: "pyproject.toml", Commands: []api.Command{command}}},
		}}}
		e.AwaitMarks(s.path("test_lib.py"), c.want)
	}
}

func TestACheckShowsAsProgressUntilItEnds(t *testing.T) {
	s, service, e := serveInProcess(t, nil)
	root := fspath.FromOS(s.root)
	for _, c := range []struct {
		checks []api.Check
		want   string
	}{
		{[]api.Check{{ID: "c1", Root: root, Message: "scanning"}}, "beginChecking a patch by an agent"},
		{[]api.Check{{ID: "c1", Root: root, Message: "checking"}}, "report"},
		{nil, "end"},
	} {
		service.states <- api.State{Checks: c.checks}
		e.Await(c.want, func(seen lsptest.Seen) bool { return strings.HasSuffix(strings.Join(seen.Progress, ","), c.want) })
	}
}

func TestANoticeIsShownToTheUser(t *testing.T) {
	_, service, e := serveInProcess(t, nil)
	service.notices <- "the daemon is gone"
	equal(t, "the message", e.Message(), "shadowlens: the daemon is gone")
}
