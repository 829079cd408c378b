package engine

import (
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
)

func withHole() *fakeChecker {
	checker := newFake("todo")
	checker.hasHole = true
	return checker
}

func TestAGateFindsWhatTheNarrowedScopeMisses(t *testing.T) {
	f := newFixture(t, withHole())
	f.request.Depth = api.ImportBound
	if result := f.insert("todo: new"); result.Decision() != api.RevisePatch || len(result.Notes) > 0 {
		t.Errorf("got %s with the notes %v", result.Decision(), result.Notes)
	}
}

func TestAGateThatRunsOutOfTimeGivesTheNarrowedAnswerAndSaysSo(t *testing.T) {
	checker := newFake("todo")
	checker.stalls = true
	f := newFixture(t, checker)
	f.request = api.Request{Depth: api.ImportBound, Patience: time.Millisecond}
	for line, want := range map[string]api.Decision{"harmless": api.ApplyPatch, "todo: new": api.RevisePatch} {
		result := f.insert(line)
		if result.Decision() != want || len(result.Notes) != 1 || result.Notes[0].Code != api.NoteNarrowed {
			t.Errorf("%s: got %s with the notes %v", line, result.Decision(), result.Notes)
		}
	}
}

func TestTheBackgroundCorrectsAProposalAndLogsWhy(t *testing.T) {
	f := newFixture(t, withHole())
	given := f.insert("todo: new")
	if given.Decision() != api.ApplyPatch {
		t.Fatalf("the hole gave %s", given.Decision())
	}
	state, changed := f.State()
	for !state.Proposals[0].Corrected {
		<-changed
		state, changed = f.State()
	}
	if p := state.Proposals[0]; p.ID != given.Effect.ProposalID || p.Decision != api.RevisePatch || len(p.Introduced) != 1 {
		t.Errorf("the proposal became %+v", p)
	}
	f.Close()
	if log := f.log.String(); !strings.Contains(log, "contradicts") || !strings.Contains(log, `"missed":["main.toy:1 `) {
		t.Errorf("the log is %s", log)
	}
}

func TestACheckerThatOutlastsTheLimitWithholdsNoFindings(t *testing.T) {
	stuck := newFake("stuck")
	stuck.hangs = true
	f := newFixture(t, newFake("todo"), stuck)
	f.request.Limit = time.Second
	result := f.insert("todo: new")
	if result.Failure == nil || result.Failure.Code != api.TimedOut || len(result.NotChecked) != 1 || len(result.Effect.Introduced) != 1 {
		t.Errorf("got %+v and %+v, want the one finding, and a gap for the other checker", result, result.Effect)
	}
}
