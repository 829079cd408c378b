package engine

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// fakeChecker reports each line of a changed file that holds its name. Its hooks make it misbehave.
type fakeChecker struct {
	spec check.Spec
	// onCheck and onPrepare run at the start of those calls, if set.
	onCheck   func(*fakeSession, *check.Job) error
	onPrepare func()
	// hasHole makes its narrowed answer miss every finding, and stalls keeps it from ever reaching the import bound.
	hasHole, stalls bool
	// hangs keeps it from giving any answer.
	hangs bool
	// getsHalfWay makes it give a partial answer when its time is over.
	getsHalfWay bool
	// waitsIf, if set, makes it hang for some jobs.
	waitsIf  func(*check.Job) bool
	unasked  *check.Unasked
	sessions atomic.Int64
}

func newFake(name string) *fakeChecker {
	tools := toolchain.Package{Registry: toolchain.PyPI, Name: name, Tools: []toolchain.Tool{toolchain.Tool(name)}}
	return &fakeChecker{spec: check.Spec{Name: finding.Source(name), Kind: api.KindQuality, Package: tools}}
}

func (c *fakeChecker) Spec() check.Spec { return c.spec }

func (c *fakeChecker) Open(host check.Host) check.Session {
	c.sessions.Add(1)
	return &fakeSession{fakeChecker: c, host: host}
}

func (c *fakeChecker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}

type fakeSession struct {
	*fakeChecker
	host check.Host
}

func (s *fakeSession) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	answer := check.Answer{Required: true, Checked: job.Touched(func(path fspath.Abs) bool { return job.Files.IsSource(path.Base()) })}
	if s.onCheck != nil {
		if err := s.onCheck(s, job); err != nil {
			return answer, err
		}
	}
	answer.Unasked = s.unasked
	answer.Narrowed = job.Depth == api.Narrowed && (s.hasHole || s.stalls)
	switch {
	case answer.Narrowed && s.hasHole:
		return answer, nil
	case s.hangs, s.waitsIf != nil && s.waitsIf(job), !answer.Narrowed && s.stalls:
		<-ctx.Done()
		return answer, context.Cause(ctx)
	}
	for _, path := range answer.Checked {
		answer.Before = append(answer.Before, s.findings(job.Before, path)...)
		answer.After = append(answer.After, s.findings(job.After, path)...)
	}
	if s.getsHalfWay {
		<-ctx.Done()
		return answer, &check.PartialError{Checked: 1, Total: 2, Cause: ctx.Err()}
	}
	return answer, nil
}

func (s *fakeSession) findings(snapshot *vfs.Snapshot, path fspath.Abs) (found []finding.Finding) {
	severity := finding.Error
	if s.spec.Kind == api.KindFormat {
		severity = finding.Info
	}
	for i, line := range strings.Split(snapshot.Tree().Content(path), "\n") {
		if strings.Contains(line, string(s.spec.Name)) {
			at := finding.Range{StartLine: i + 1, StartColumn: 1, EndLine: i + 1, EndColumn: 2}
			found = append(found, finding.Finding{Source: s.spec.Name, Severity: severity, Message: line[:min(len(line), 20)], File: snapshot.Rel(path), Range: at})
		}
	}
	return found
}

func (s *fakeSession) Prepare(context.Context) {
	if s.onPrepare != nil {
		s.onPrepare()
	}
}

func (s *fakeSession) Prefetch(context.Context, check.Env, *vfs.Snapshot)   {}
func (s *fakeSession) Warm(context.Context, check.Env, *vfs.Snapshot) error { return nil }
func (s *fakeSession) Stop()                                                {}
func (s *fakeSession) Process() *proc.Child                                 { return nil }

// fixture is an engine for a made-up language, and a workspace whose main.toy has one old finding of "todo".
type fixture struct {
	api.Engine
	t      *testing.T
	caller api.Caller
	// request is the start of each request, and log has what the engine logs.
	request api.Request
	log     *bytes.Buffer
}

func newFixture(t *testing.T, checkers ...check.Checker) *fixture {
	t.Helper()
	language := check.Language{
		Files:        project.FileTypes{Sources: []string{".toy"}},
		Anchors:      func(string) finding.Anchors { return finding.Anchors{} },
		Suppressions: func([]patch.Change) []api.Suppression { return nil },
	}
	root := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t, os.WriteFile(root.Child("main.toy").OS(), []byte("start\ntodo: old\n"), 0o600))
	log := new(bytes.Buffer)
	e := NewCore(language, checkers...).NewEngine(fspath.Abs(testenv.TempDir(t)), zerolog.New(zerolog.SyncWriter(log)))
	t.Cleanup(e.Close)
	return &fixture{Engine: e, t: t, caller: api.Caller{Dir: root}, log: log}
}

// insert validates a patch that puts a line at the top of main.toy, followed by any further diffs.
func (f *fixture) insert(line string, more ...string) *api.Result {
	f.t.Helper()
	diff := "--- a/main.toy\n+++ b/main.toy\n@@ -1,2 +1,3 @@\n+" + line + "\n start\n todo: old\n" + strings.Join(more, "")
	request := f.request
	request.Caller = f.caller
	request.Patch = &diff
	result, err := f.Validate(f.t.Context(), request, nil)
	testenv.Must(f.t, err)
	return result
}

func TestOnlyWhatAPatchIntroducesCountsAndBecomesAProposal(t *testing.T) {
	f := newFixture(t, newFake("todo"))
	if result := f.insert("harmless"); result.Decision() != api.ApplyPatch || result.Mode != config.Standard {
		t.Errorf("a patch that only moves a finding got %+v", result)
	}
	result := f.insert("todo: new")
	introduced := result.Effect.Introduced
	if result.Decision() != api.RevisePatch || len(introduced) != 1 || result.Effect.SourceLines[introduced[0].ID] != "todo: new" {
		t.Fatalf("got %+v", result.Effect)
	}
	if p, _ := f.Proposal(t.Context(), result.Effect.ProposalID); p == nil || p.Decision != api.RevisePatch || result.KindOf("todo") != api.KindQuality {
		t.Errorf("the proposal is %+v, and the checks are %+v", p, result.Checks)
	}
}

func TestLongSourceLinesCannotSwellAResult(t *testing.T) {
	long := "todo: " + strings.Repeat("x", maxSourceLineBytes/4)
	result := newFixture(t, newFake("todo")).insert("todo: short", "--- /dev/null\n+++ b/long.toy\n@@ -0,0 +1,4 @@\n"+strings.Repeat("+"+long+"\n", 4))
	if effect := result.Effect; len(effect.Introduced) != 5 || len(effect.SourceLines) != 4 {
		t.Errorf("got %d findings and %d lines, want all five findings, and all lines but one", len(effect.Introduced), len(effect.SourceLines))
	}
}

func failing(name string, err error) *fakeChecker {
	checker := newFake(name)
	checker.onCheck = func(*fakeSession, *check.Job) error { return err }
	return checker
}

func TestTheMostSevereFailureDecides(t *testing.T) {
	f := newFixture(t, failing("crashed", errors.New("exit 9")), failing("blamed", api.Failf(api.BreaksConfig, "bad settings")))
	if result := f.insert("harmless"); result.Effect != nil || result.Failure.Code != api.BreaksConfig || len(result.NotChecked) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestAFailedCheckerWithholdsNoFindingsAndIsNeverAPass(t *testing.T) {
	f := newFixture(t, newFake("todo"), failing("crashed", errors.New("exit 9")))
	for line, findings := range map[string]int{"harmless": 0, "todo: new": 1} {
		result := f.insert(line)
		if result.Decision() != api.FixTooling || len(result.Effect.Introduced) != findings {
			t.Errorf("%s: got %s and %+v", line, result.Decision(), result.Effect)
		}
		if gaps := result.NotChecked; len(gaps) != 1 || gaps[0].Checker != "crashed" {
			t.Errorf("%s: got the gaps %+v", line, gaps)
		}
		p, _ := f.Proposal(t.Context(), result.Effect.ProposalID)
		if shown := p != nil; shown != (findings > 0) || shown && p.Decision != api.RevisePatch {
			t.Errorf("%s: editors got %+v", line, p)
		}
	}
}

func TestAPassNamesTheFilesThatNoCheckerCovers(t *testing.T) {
	f := newFixture(t, newFake("todo"))
	result := f.insert("harmless", "--- /dev/null\n+++ b/page.ts\n@@ -0,0 +1 @@\n+{}\n")
	want := []api.Gap{{File: "page.ts", Reason: "no checker reads this kind of file"}}
	if !slices.Equal(result.NotChecked, want) || result.NothingChecked() {
		t.Errorf("got the gaps %+v", result.NotChecked)
	}
	if gaps := f.insert("harmless").NotChecked; len(gaps) > 0 {
		t.Errorf("a patch that is covered whole got the gaps %+v", gaps)
	}
}

func TestASessionThatPanicsIsNeverUsedAgain(t *testing.T) {
	t.Run("in a check", func(t *testing.T) {
		checker := newFake("todo")
		checker.onCheck = func(*fakeSession, *check.Job) error { panic("oops") }
		if result := newFixture(t, checker).insert("harmless"); result.Failure.Code != api.InternalError || checker.sessions.Load() != 2 {
			t.Errorf("got %+v after %d sessions", result.Failure, checker.sessions.Load())
		}
	})
	t.Run("in the background", func(t *testing.T) {
		checker, reached := newFake("todo"), make(chan struct{})
		var once sync.Once
		checker.onPrepare = func() {
			once.Do(func() {
				close(reached)
				panic("oops")
			})
		}
		f := newFixture(t, checker)
		f.insert("harmless")
		<-reached
		if result := f.insert("harmless"); result.Decision() != api.ApplyPatch || checker.sessions.Load() != 2 {
			t.Errorf("got %s after %d sessions", result.Decision(), checker.sessions.Load())
		}
	})
}

func TestACheckWhoseMirrorIsDeletedIsTriedOnceMore(t *testing.T) {
	for deletions, want := range map[int]api.Decision{1: api.RevisePatch, 2: api.FixTooling} {
		checker := newFake("todo")
		checker.onCheck = func(s *fakeSession, job *check.Job) error {
			m := s.host.Mirror
			if err := errors.Join(m.Create(), m.Set(job.After.Tree())); err != nil || deletions == 0 {
				return err
			}
			deletions--
			return os.Remove(m.Path(job.Changed[0]).OS())
		}
		if got := newFixture(t, checker).insert("todo: new").Decision(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAConfiguredCheckerRunsInAnothersPlaceUnlessItIsMissing(t *testing.T) {
	fork := newFake("fork")
	fork.spec.Replaces = "todo"
	fork.spec.IsConfigured = func(workspace *vfs.Snapshot) bool {
		return strings.Contains(workspace.Tree().Content(workspace.Root().Child("main.toy")), "use the other")
	}
	f := newFixture(t, newFake("todo"), fork)
	expect := func(line string, tool finding.Source, notes int) {
		t.Helper()
		if result := f.insert(line); len(result.Checks) != 1 || result.Checks[0].Tool != tool || len(result.Notes) != notes {
			t.Errorf("%s: got the checks %+v and the notes %v", line, result.Checks, result.Notes)
		}
	}
	expect("harmless", "todo", 0)
	expect("use the other", "todo", 1)

	program := fspath.Abs(testenv.TempDir(t)).Child("fork")
	testenv.Must(t, osutil.WriteExecutable(program, []byte("#!/bin/sh\n")))
	f.caller.Environ = []string{"SHADOWLENS_FORK=" + program.OS()}
	expect("use the other", "fork", 0)
	expect("harmless", "todo", 0)
}
