package board

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func offer(id, author string, root fspath.Abs) *api.Proposal {
	return &api.Proposal{ID: id, Author: api.Author{ID: author}, Root: root, Made: time.Now()}
}

func ids(s api.State) (list []string) {
	for _, p := range s.Proposals {
		list = append(list, p.ID)
	}
	return list
}

func expect(t *testing.T, b *Board, want ...string) {
	t.Helper()
	synctest.Wait()
	if state, _ := b.State(); !slices.Equal(ids(state), want) {
		t.Errorf("the proposals are %q, want %q", ids(state), want)
	}
}

func TestAnAuthorsProposalsAreWithdrawnInAllWorkspaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		b.Publish(offer("first", "ann", "/shop"))
		b.Publish(offer("other", "bob", "/shop"))
		b.Publish(offer("elsewhere", "ann", "/mill"))
		b.Withdraw("ann")
		expect(t, b, "other")
	})
}

func TestAnAuthorHasOneProposalInEachWorkspace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		late := offer("stale", "ann", "/shop")
		time.Sleep(time.Second)
		for _, p := range []*api.Proposal{
			offer("first", "ann", "/shop"), offer("other", "bob", "/shop"), offer("elsewhere", "ann", "/mill"), offer("second", "ann", "/shop"), late,
		} {
			b.Publish(p)
		}
		expect(t, b, "other", "elsewhere", "second")
		b.Dismiss("other")
		expect(t, b, "elsewhere", "second")
	})
}

func TestAnEndingStaysUntilItIsDismissedOrOldOrItsAuthorProposesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		for _, author := range []string{"ann", "bob", "cy", api.HookPrefix + "s"} {
			p := offer(author, author, "/shop")
			b.Publish(p)
			b.End(p, "it no longer fits")
			b.End(p, "it has expired")
		}
		b.Dismiss("ann")
		b.Publish(offer("next", "bob", "/shop"))
		b.ForgetOldEndings()
		if state, _ := b.State(); len(state.Ended) != 1 || state.Ended[0].ID != "cy" || state.Ended[0].Reason != "it no longer fits" {
			t.Errorf("the endings are %+v", state.Ended)
		}
		time.Sleep(endingLife)
		b.ForgetOldEndings()
		if state, _ := b.State(); len(state.Ended) != 0 {
			t.Errorf("%+v stay", state.Ended)
		}
	})
}

func TestAWatcherSeesWorkspacesInOrAboveItsFolders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		b.Publish(offer("above", "ann", "/repo"))
		var seen [][]string
		ended := make(chan error)
		go func() {
			ended <- b.Watch(t.Context(), []fspath.Abs{"/repo/app"}, func(s api.State) { seen = append(seen, ids(s)) })
		}()
		for _, p := range []*api.Proposal{offer("beside", "ann", "/repo/apple"), offer("inside", "ann", "/repo/app/lib")} {
			synctest.Wait()
			b.Publish(p)
		}
		synctest.Wait()
		b.Close()
		if err := <-ended; !errors.Is(err, api.ErrClosed) {
			t.Errorf("Watch ended with %v", err)
		}
		if want := [][]string{{"above"}, {"above", "inside"}}; !slices.EqualFunc(seen, want, slices.Equal) {
			t.Errorf("the watcher saw %q, want %q", seen, want)
		}
	})
}

func TestAStuckWatcherHoldsUpNobodyAndSkipsToTheLatestState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		defer b.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		shown := make(chan api.State)
		go b.Watch(ctx, []fspath.Abs{"/shop"}, func(s api.State) { shown <- s }) //nolint:errcheck // it ends with the test
		synctest.Wait()
		for done := range 100 {
			b.Advance(api.Check{ID: "c", Root: "/shop", Done: done})
		}
		<-shown
		if checks := (<-shown).Checks; len(checks) != 1 || checks[0].Done != 99 {
			t.Errorf("the watcher was shown %v", checks)
		}
		b.Finish("c")
		if checks := (<-shown).Checks; len(checks) != 0 {
			t.Errorf("%v outlive their end", checks)
		}
	})
}
