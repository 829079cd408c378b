package board

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

func step(id string, second int64, status api.Status) *api.Run {
	return &api.Run{ID: id, Root: "/shop", Started: time.Unix(second, 0), Status: status}
}

func expectRuns(t *testing.T, b *Board, want ...string) {
	t.Helper()
	synctest.Wait()
	state, _ := b.State()
	var got []string
	for _, r := range state.Runs {
		got = append(got, r.ID+" "+string(r.Status))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the runs are %q, want %q", got, want)
	}
}

func TestAResultStaysUntilALaterRunHasOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		b.PublishRun(step("a", 1, api.Failed), nil)
		b.PublishRun(step("b", 2, api.Running), nil)
		expectRuns(t, b, "a failed", "b running")
		b.PublishRun(step("b", 2, api.Cancelled), nil)
		expectRuns(t, b, "a failed")

		b.PublishRun(step("slow", 3, api.Running), nil)
		b.PublishRun(step("c", 4, api.Passed), nil)
		b.PublishRun(step("c", 4, api.Running), nil)
		expectRuns(t, b, "slow running", "c passed")
		b.PublishRun(step("slow", 3, api.Failed), nil)
		expectRuns(t, b, "c passed")
	})
}

func TestARunOfSomeTestsNeverReplacesAWholeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		publish := func(id string, second int64, status api.Status, affected bool, files string) {
			r := step(id, second, status)
			r.Affected = affected
			r.Fingerprint = files
			b.PublishRun(r, nil)
		}
		publish("whole", 1, api.Failed, false, "old")
		publish("some", 2, api.Passed, true, "new")
		publish("more", 3, api.Failed, true, "new")
		expectRuns(t, b, "whole failed", "more failed")
		publish("same files", 4, api.Failed, false, "new")
		expectRuns(t, b, "more failed", "same files failed")
		publish("other files", 5, api.Failed, false, "newer")
		expectRuns(t, b, "other files failed")

		publish("quick", 7, api.Failed, true, "newest")
		publish("slow", 6, api.Passed, false, "newer")
		expectRuns(t, b, "slow passed", "quick failed")
		publish("last", 8, api.Passed, false, "newest")
		expectRuns(t, b, "last passed")
	})
}

func TestOnlyAnUnfinishedRunGoesWithItsPublisher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, gone := New(), make(chan struct{})
		defer b.Close()
		b.PublishRun(step("a", 1, api.Running), gone)
		b.PublishRun(step("a", 1, api.Passed), gone)
		b.PublishRun(step("b", 2, api.Running), gone)
		expectRuns(t, b, "a passed", "b running")
		close(gone)
		expectRuns(t, b, "a passed")
	})
}

func TestPatchedRunsAreKeptApartAndGoWithTheirProposal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		b.Publish(offer("p", "ann", "/shop"))
		b.PublishRun(step("real", 0, api.Passed), nil)
		for i, proposal := range []string{"", "p", "", "ended"} {
			r := step(fmt.Sprint(proposal, i), int64(i+1), api.Failed)
			r.Patched, r.ProposalID = true, proposal
			b.PublishRun(r, nil)
		}
		expectRuns(t, b, "real passed", "p1 failed", "2 failed")
		b.Dismiss("p")
		expectRuns(t, b, "real passed", "2 failed")
	})
}

func TestTheOldestResultsMakeRoomAndOthersAreSeenByFolder(t *testing.T) {
	b := New()
	defer b.Close()
	for i := range maxRuns + 1 {
		r := step(fmt.Sprint(i), int64(i), api.Passed)
		r.Root = fspath.Abs("/shop/" + r.ID)
		b.PublishRun(r, nil)
	}
	state, _ := b.State()
	if seen := SeenFrom(state, []fspath.Abs{"/shop/0", "/shop/1"}).Runs; len(state.Runs) != maxRuns || len(seen) != 1 || seen[0].ID != "1" {
		t.Errorf("%d runs are kept, and the first two folders see %v", len(state.Runs), seen)
	}
}
