package board

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func offer(id, author string, root fspath.Abs, changes ...patch.Change) *api.Proposal {
	return &api.Proposal{ID: id, Author: api.Author{ID: author}, Root: root, Made: time.Now(), Changes: changes}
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
		time.Sleep(proposalLife - time.Second)
		expect(t, b, "elsewhere", "second")
		time.Sleep(2 * time.Second)
		expect(t, b)
	})
}

func TestAProposalEndsWhenOneOfItsFilesChanges(t *testing.T) {
	write := func(name, content string) func(string) error {
		return func(root string) error { return os.WriteFile(filepath.Join(root, name), []byte(content), 0o600) }
	}
	for name, c := range map[string]struct {
		change func(root string) error
		left   []string
	}{
		"edited":           {write("a.py", "x = 2\n"), nil},
		"grown":            {write("a.py", "x = 1\ny = 2\n"), nil},
		"deleted":          {func(root string) error { return os.Remove(root + "/a.py") }, nil},
		"made executable":  {func(root string) error { return os.Chmod(root+"/a.py", 0o700) }, nil},
		"new path taken":   {write("new.py", ""), nil},
		"saved unchanged":  {write("a.py", "x = 1\n"), []string{"p"}},
		"another file new": {write("b.py", ""), []string{"p"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			synctest.Test(t, func(t *testing.T) {
				b := New()
				defer b.Close()
				if err := write("a.py", "x = 1\n")(root); err != nil {
					t.Fatal(err)
				}
				b.Publish(offer("p", "ann", fspath.FromOS(root), patch.Change{OldPath: "a.py", NewPath: "a.py", Old: []byte("x = 1\n")}, patch.Change{NewPath: "new.py"}))
				expect(t, b, "p")
				if err := c.change(root); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Second)
				expect(t, b, c.left...)
			})
		})
	}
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
