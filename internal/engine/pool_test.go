package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/testenv"
)

// The fake pool has room for maxWarm workspaces.
const maxWarm, cores = 4, 2

const freshMemory = check.FreshMemory

// fakeWorkspace prefetches for a minute, and fails the test if two goroutines have it at once.
type fakeWorkspace struct {
	t                         *testing.T
	busy, gone                atomic.Bool
	rss, second, growth       atomic.Int64
	closes, prefetches, stops atomic.Int64
	checked                   time.Time
}

func (w *fakeWorkspace) occupy(ctx context.Context, d time.Duration) error {
	if w.busy.Swap(true) {
		w.t.Error("a workspace is in use twice")
	}
	defer w.busy.Store(false)
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (w *fakeWorkspace) prepare(context.Context) {}

func (w *fakeWorkspace) lastChecked() time.Time { return w.checked }

func (w *fakeWorkspace) prefetch(ctx context.Context) {
	if w.occupy(ctx, time.Minute) != nil {
		w.stops.Add(1)
		return
	}
	w.rss.Add(w.growth.Load())
	w.prefetches.Add(1)
}

func (w *fakeWorkspace) memory() int64 { return w.rss.Load() }

func (w *fakeWorkspace) shrink() { w.rss.Add(-w.second.Swap(0)) }

func (w *fakeWorkspace) isWarm() bool { return w.memory() > 0 }

func (w *fakeWorkspace) isGone() bool { return w.gone.Load() }

func (w *fakeWorkspace) stop() {
	if w.busy.Load() {
		w.t.Error("a workspace is closed while in use")
	}
	w.rss.Store(0)
	w.closes.Add(1)
}

// fakePool runs on the clock of a synctest bubble.
type fakePool struct {
	*pool[*fakeWorkspace]
	t       *testing.T
	opened  []*fakeWorkspace
	clients sync.WaitGroup
}

func withPool(t *testing.T, test func(*testing.T, *fakePool)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &fakePool{t: t}
		p.pool = newPool(func(fspath.Abs) *fakeWorkspace {
			p.opened = append(p.opened, &fakeWorkspace{t: t})
			return p.opened[len(p.opened)-1]
		}, cores)
		p.setBudget(maxWarm * freshMemory)
		test(t, p)
		p.close()
		p.clients.Wait()
		if open := slices.IndexFunc(p.opened, func(w *fakeWorkspace) bool { return w.closes.Load() == 0 }); open >= 0 {
			t.Errorf("workspace %d outlives the pool", open)
		}
	})
}

// workFor returns work that warms its workspace.
func workFor(d time.Duration) func(context.Context, *fakeWorkspace) error {
	return func(ctx context.Context, w *fakeWorkspace) error {
		w.rss.CompareAndSwap(0, freshMemory)
		defer func() { w.checked = time.Now() }()
		return w.occupy(ctx, d)
	}
}

func (p *fakePool) work(ctx context.Context, root string, d time.Duration) error {
	return p.use(ctx, fspath.Abs(root), ordinary, workFor(d))
}

// request works for a second, and returns how long it waited for its turn.
func (p *fakePool) request(root string) time.Duration {
	p.t.Helper()
	start := time.Now()
	testenv.Must(p.t, p.work(p.t.Context(), root, time.Second))
	synctest.Wait()
	return time.Since(start) - time.Second
}

// hold starts an hour of work that is to end with the error want.
func (p *fakePool) hold(root string, want error) {
	p.clients.Go(func() {
		if err := p.work(p.t.Context(), root, time.Hour); !errors.Is(err, want) {
			p.t.Errorf("the work in %s ended with %v, want %v", root, err, want)
		}
	})
	synctest.Wait()
}

// expectClosed takes the workspaces by the order in which they were opened.
func (p *fakePool) expectClosed(after time.Duration, want ...int) {
	p.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	var got []int
	for i, w := range p.opened {
		if w.closes.Load() > 0 {
			got = append(got, i)
		}
	}
	if !slices.Equal(got, want) {
		p.t.Errorf("the closed workspaces are %v, want %v", got, want)
	}
}

func TestTheLeastRecentlyUsedWorkspaceMakesRoom(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		for i := range maxWarm {
			p.request(fmt.Sprint(i))
		}
		p.request("0")
		p.expectClosed(0)
		p.request("one more")
		p.expectClosed(0, 1)
	})
}

func TestAWorkspaceWithoutAProcessNeverTakesAWarmOnesPlace(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		for i := range maxWarm {
			p.request(fmt.Sprint(i))
		}
		for i := range maxCold + 1 {
			testenv.Must(t, p.use(t.Context(), fspath.Abs(fmt.Sprint("/cold", i)), ordinary, func(ctx context.Context, w *fakeWorkspace) error {
				return w.occupy(ctx, time.Second)
			}))
		}
		p.expectClosed(0, maxWarm)
	})
}

func TestAWorkspaceInUseNeitherMakesRoomNorExpires(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		for i := range maxWarm {
			p.request(fmt.Sprint(i))
			p.hold(fmt.Sprint(i), api.ErrClosed)
		}
		p.request("one more")
		p.expectClosed(0)
		p.expectClosed(idleLife, maxWarm)
	})
}

func TestAWorkspaceStopsOnceItHasIdledSinceItsLastRequest(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		for range 2 {
			p.request("a")
			p.expectClosed(idleLife - time.Second)
		}
		p.expectClosed(time.Second, 0)
		p.request("a")
		p.expectClosed(idleLife, 0, 1)
	})
}

func TestAWorkspaceAboveTheMemoryCapIsRecycledBetweenRequests(t *testing.T) {
	for _, c := range []struct {
		name                string
		rss, growth, closes int64
	}{
		{"at the cap", maxMemory, 0, 0},
		{"above it after a request", maxMemory + 1, 0, 1},
		{"above it after prefetching", maxMemory, 1, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			withPool(t, func(t *testing.T, p *fakePool) {
				p.hold("a", nil)
				w := p.opened[0]
				w.rss.Store(c.rss)
				w.growth.Store(c.growth)
				time.Sleep(time.Hour + 2*time.Minute)
				if w.closes.Load() != c.closes || w.prefetches.Load() != 1 {
					t.Errorf("closed %d times and prefetched %d, want %d and 1", w.closes.Load(), w.prefetches.Load(), c.closes)
				}
			})
		})
	}
}

func TestARequestInterruptsPrefetchingWhichThenResumes(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.request("a")
		time.Sleep(quietPeriod + time.Second)
		waited := p.request("a")
		time.Sleep(2 * time.Minute)
		if w := p.opened[0]; waited != 0 || w.stops.Load() != 1 || w.prefetches.Load() != 1 {
			t.Errorf("waited %v; prefetching stopped %d times and finished %d", waited, w.stops.Load(), w.prefetches.Load())
		}
	})
}

func TestARequestWaitsOnlyForItsOwnWorkspaceAndMayGiveUp(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.hold("a", nil)
		if waited := p.request("b"); waited != 0 {
			t.Errorf("another workspace waited %v", waited)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := p.work(ctx, "a", 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a request that gives up got %v", err)
		}
		if waited := p.request("a"); waited != time.Hour-2*time.Second {
			t.Errorf("the same workspace waited %v", waited)
		}
	})
}

func TestClosingEndsRunningWaitingAndLaterRequests(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.hold("a", api.ErrClosed)
		p.hold("a", api.ErrClosed)
		p.request("b")
		p.close()
		p.hold("c", api.ErrClosed)
		p.expectClosed(0, 0, 1)
	})
}

func TestWarmingTakesNoOtherWorkspacesPlace(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.request("agent's")
		for i := range 2 * maxWarm {
			p.clients.Go(func() {
				_ = p.useIfRoom(t.Context(), fspath.Abs(fmt.Sprint(i)), workFor(0))
			})
		}
		p.expectClosed(time.Second)
		if len(p.opened) != maxWarm {
			t.Errorf("%d workspaces were opened, want %d", len(p.opened), maxWarm)
		}
	})
}

func TestPatientWorkDelaysNoRequest(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		began := time.Now()
		var finished time.Duration
		p.clients.Go(func() {
			work := func(ctx context.Context, w *fakeWorkspace) error { return w.occupy(ctx, time.Minute) }
			for errors.Is(p.use(t.Context(), "/a", recheck, work), errInterrupted) {
				continue
			}
			finished = time.Since(began)
		})
		for range 2 {
			time.Sleep(10 * time.Second)
			if waited := p.request("/a"); waited != 0 {
				t.Errorf("a request waited for %v", waited)
			}
		}
		p.clients.Wait()
		if want := 22*time.Second + time.Minute; finished != want {
			t.Errorf("the patient work finished after %v, want %v", finished, want)
		}
	})
}

func TestTheBudgetCountsMemoryAndACrowdedPoolDoesNotWorkAhead(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.request("a")
		p.request("b")
		p.request("c")
		p.opened[2].rss.Store((maxWarm - 1) * freshMemory)
		p.request("c")
		p.expectClosed(0, 0)
		p.opened[2].rss.Store(2 * maxWarm * freshMemory)
		p.request("c")
		p.expectClosed(2*time.Minute, 0, 1)
		if n := p.opened[2].prefetches.Load(); n != 0 {
			t.Errorf("it worked ahead %d times", n)
		}
	})
}

func TestAWorkspaceStopsOnceItsRootHasGone(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.request("a")
		p.request("b")
		p.opened[1].gone.Store(true)
		p.expectClosed(idleInterval, 1)
	})
}

func TestOnlyAsManyWorkspacesStartAtOnceAsThereAreCores(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.request("warm")
		for i := range cores {
			p.hold(fmt.Sprint(i), api.ErrClosed)
		}
		if warm, cold := p.request("warm"), p.request("cold"); warm != 0 || cold != startTime-time.Second {
			t.Errorf("a warm workspace waited %v, and a cold one %v", warm, cold)
		}
	})
}

func TestShortWorkTakesASpareWorkspaceOnlyWhileLongWorkLasts(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.clients.Go(func() { testenv.Must(t, p.use(t.Context(), "a", long, workFor(time.Hour))) })
		synctest.Wait()
		for _, want := range []time.Duration{spareWait, 0} {
			began := time.Now()
			testenv.Must(t, p.use(t.Context(), "a", editHook, workFor(0)))
			if waited := time.Since(began); waited != want {
				t.Errorf("it waited %v, want %v", waited, want)
			}
		}
		p.expectClosed(spareLife, 1)
		time.Sleep(time.Hour)
		testenv.Must(t, p.use(t.Context(), "a", editHook, workFor(0)))
		if len(p.opened) != 2 {
			t.Errorf("%d workspaces were opened, want 2", len(p.opened))
		}
	})
}
