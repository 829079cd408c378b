package engine

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

// following is a fixture with one proposal, whose checker also fails when a file named broken.toy or broken.lock exists.
type following struct {
	*fixture
	id        string
	checks    atomic.Int64
	installed atomic.Int64
	// stalls keeps the rechecks from ending.
	stalls atomic.Bool
}

func follow(t *testing.T, test func(*following)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := new(following)
		checker := newFake("todo")
		checker.spec.Installed = func(context.Context, check.Env, *vfs.Snapshot) string {
			return strings.Repeat("+", int(f.installed.Load()))
		}
		checker.onCheck = func(_ *fakeSession, job *check.Job) error {
			f.checks.Add(1)
			for _, name := range []string{"broken.toy", "broken.lock"} {
				if _, err := job.Before.File(job.Root.Child(name)); err == nil {
					return errors.New("it is broken")
				}
			}
			return nil
		}
		checker.waitsIf = func(job *check.Job) bool { return job.Background && f.stalls.Load() }
		f.fixture = newFixture(t, checker)
		time.Sleep(time.Second)
		f.id = f.insert("todo: new").Effect.ProposalID
		test(f)
	})
}

func (f *following) watch() {
	go f.Watch(f.t.Context(), []fspath.Abs{f.caller.Dir}, func(api.State) {}) //nolint:errcheck // it ends with the test
	synctest.Wait()
}

// write changes a file, and lets some time pass.
func (f *following) write(name, content string, wait time.Duration) {
	testenv.Must(f.t, os.WriteFile(f.caller.Dir.Child(name).OS(), []byte(content), 0o600))
	time.Sleep(wait)
}

func (f *following) shown() (*api.Proposal, []api.Ending) {
	synctest.Wait()
	state, _ := f.State()
	return state.Proposal(f.id), state.Ended
}

func (f *following) expectEnd(reason string) {
	f.t.Helper()
	p, ended := f.shown()
	if p != nil || reason == "" && len(ended) > 0 || reason != "" && (len(ended) != 1 || !strings.Contains(ended[0].Reason, reason)) {
		f.t.Errorf("the proposal is %+v and the endings are %+v, want it ended with %q", p, ended, reason)
	}
}

func TestAProposalIsRefittedAndCheckedOnceTypingPauses(t *testing.T) {
	follow(t, func(f *following) {
		f.watch()
		for _, typed := range []string{"", "start\ntodo: old\nm", "start\ntodo: old\nmine\n"} {
			f.write("main.toy", typed, time.Second)
			if p, _ := f.shown(); p == nil || !p.Rechecking || f.checks.Load() != 1 {
				f.t.Fatalf("after %q the proposal is %+v, with %d checks", typed, p, f.checks.Load())
			}
		}
		time.Sleep(time.Minute)
		p, _ := f.shown()
		if p.Rechecking || p.Revision != 1 || len(p.Introduced) != 1 || string(p.Changes[0].New) != "todo: new\nstart\ntodo: old\nmine\n" {
			f.t.Errorf("the proposal became %+v", p)
		}
		if f.checks.Load() != 2 {
			f.t.Errorf("there were %d checks", f.checks.Load())
		}
	})
}

func TestAnyInputOfTheCheckersRenewsTheVerdict(t *testing.T) {
	follow(t, func(f *following) {
		f.watch()
		f.write("notes.txt", "no checker reads this", time.Minute)
		f.installed.Add(1)
		time.Sleep(time.Minute)
		if f.checks.Load() != 2 {
			f.t.Errorf("an install and a note made %d checks", f.checks.Load()-1)
		}
		for _, name := range []string{"broken.lock", "broken.toy"} {
			f.write(name, "", time.Minute)
			if p, _ := f.shown(); p.Rechecking || !p.NothingChecked || !strings.Contains(p.NotChecked[0].Reason, "it is broken") {
				f.t.Errorf("with %s the proposal is %+v", name, p)
			}
			testenv.Must(f.t, os.Remove(f.caller.Dir.Child(name).OS()))
			time.Sleep(time.Minute)
			if p, _ := f.shown(); p.Decision != api.RevisePatch || p.Revision != 0 {
				f.t.Errorf("without %s the proposal is %+v", name, p)
			}
		}
	})
}

func TestAnUnwatchedProposalIsRefittedOnlyOnDemandAndCheckedOnlyForAnEditor(t *testing.T) {
	follow(t, func(f *following) {
		f.write("main.toy", "start\ntodo: old\nmine\n", time.Minute)
		if p, _ := f.shown(); p.Version != 0 {
			f.t.Errorf("nobody asked, and the proposal became %+v", p)
		}
		p, _ := f.Proposal(f.t.Context(), f.id)
		time.Sleep(time.Minute)
		if !p.Rechecking || !strings.HasSuffix(string(p.Changes[0].New), "mine\n") || f.checks.Load() != 1 {
			f.t.Errorf("got %+v after %d checks", p, f.checks.Load())
		}
		f.watch()
		time.Sleep(time.Minute)
		if p, _ := f.shown(); p.Rechecking {
			f.t.Error("an editor got no new verdict")
		}
	})
}

func TestARecheckGivesWayToARequestAndStartsAgain(t *testing.T) {
	follow(t, func(f *following) {
		f.watch()
		f.stalls.Store(true)
		f.write("other.toy", "", 5*time.Second)
		f.stalls.Store(false)
		f.request.Author.ID = "another"
		if result := f.insert("harmless"); result.Decision() != api.ApplyPatch || result.Duration > 0 {
			f.t.Errorf("the request got %s after %s", result.Decision(), result.Duration)
		}
		time.Sleep(5 * time.Second)
		if p, _ := f.shown(); p.Rechecking {
			f.t.Error("the recheck was given up")
		}
	})
}

func TestAProposalSaysWhyItEndsUnlessItIsWritten(t *testing.T) {
	const written = "todo: new\nstart\ntodo: old\n"
	misfit := func(f *following) { f.insert("x", "--- a/absent.toy\n+++ b/absent.toy\n@@\n-a\n+b\n") }
	for name, c := range map[string]struct {
		act    func(*following)
		reason string
	}{
		"written":           {func(f *following) { f.watch(); f.write("main.toy", written, time.Second) }, ""},
		"reformatted":       {func(f *following) { f.watch(); f.write("main.toy", "todo : new\n\nstart\ntodo : old\n", time.Second) }, ""},
		"conflict":          {func(f *following) { f.watch(); f.write("main.toy", "mine\nstart\ntodo: old\n", time.Minute) }, "no longer fits main.toy"},
		"expired":           {func(*following) { time.Sleep(proposalLife + time.Minute) }, "expired"},
		"written, then old": {func(f *following) { f.write("main.toy", written, proposalLife+time.Minute) }, ""},
		"next does not fit": {func(f *following) { time.Sleep(time.Second); misfit(f) }, "next patch does not fit"},
		"next not checked":  {func(f *following) { f.write("broken.toy", "", time.Second); f.insert("x") }, "next patch could not be checked"},
		"an older build's": {func(f *following) {
			p, _ := f.shown()
			f.id = "taken over"
			testenv.Must(f.t, f.Publish(f.t.Context(), &api.Proposal{ID: f.id, Root: p.Root, Made: time.Now(), Changes: p.Changes}))
			f.watch()
			time.Sleep(time.Minute)
			if p, _ = f.shown(); p == nil || p.Rechecking {
				f.t.Errorf("with no change it became %+v", p)
			}
			f.write("other.toy", "", time.Minute)
		}, "its workspace has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, func(f *following) {
				c.act(f)
				f.expectEnd(c.reason)
			})
		})
	}
}
