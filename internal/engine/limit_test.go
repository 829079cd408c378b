package engine

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
)

func TestWhatACheckerHasFoundAtTheLimitCountsAndIsNeverAPass(t *testing.T) {
	checker := newFake("todo")
	checker.getsHalfWay = true
	f := newFixture(t, checker)
	f.request.Limit = 300 * time.Millisecond
	for line, want := range map[string]int{"harmless": 0, "todo: new": 1} {
		result := f.insert(line)
		found := 0
		if result.Effect != nil {
			found = len(result.Effect.Introduced)
		}
		if found != want || result.Decision() == api.ApplyPatch || !strings.Contains(result.Failure.Detail, "1 of 2 files") {
			t.Errorf("%s: got %s, %+v and %+v", line, result.Decision(), result.Failure, result.Effect)
		}
	}
}

func TestACheckerThatIgnoresTheLimitWithholdsNoFindings(t *testing.T) {
	spinning, release := newFake("spinning"), make(chan struct{})
	spinning.onCheck = func(_ *fakeSession, job *check.Job) error {
		<-release
		job.Progress("Still at it", 0, 0)
		return context.Canceled
	}
	f := newFixture(t, newFake("todo"), spinning)
	f.request.Limit = 300 * time.Millisecond
	result := f.insert("todo: new")
	close(release)
	if result.Failure == nil || result.Failure.Code != api.TimedOut || len(result.Effect.Introduced) != 1 {
		t.Errorf("got %+v and %+v", result.Failure, result.Effect)
	}
	f.request.Limit = 0
	f.insert("harmless") // It waits for the first check to end.
	if state, _ := f.State(); len(state.Checks) > 0 {
		t.Errorf("editors still see %+v", state.Checks)
	}
}

func TestAHookThatOnlyWaitedSaysSo(t *testing.T) {
	checker, began, release := newFake("todo"), make(chan struct{}), make(chan struct{})
	checker.onCheck = func(*fakeSession, *check.Job) error {
		close(began)
		<-release
		return nil
	}
	f := newFixture(t, checker)
	var first sync.WaitGroup
	defer first.Wait()
	defer close(release)
	first.Go(func() { f.insert("harmless") })
	<-began
	f.request.Limit = time.Millisecond
	if result := f.insert("todo: new"); result.Decision() == api.ApplyPatch || result.Failure.Detail != errTimedOutInQueue.Detail {
		t.Errorf("got %s and %+v", result.Decision(), result.Failure)
	}
}
