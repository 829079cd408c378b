package engine

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

// expectAtWork takes the workspaces by the order in which they were opened.
func (p *fakePool) expectAtWork(after time.Duration, want ...int) {
	p.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	var got []int
	for i, w := range p.opened {
		if w.busy.Load() {
			got = append(got, i)
		}
	}
	if !slices.Equal(got, want) {
		p.t.Errorf("the workspaces at work are %v, want %v", got, want)
	}
}

// begin queues work that must succeed.
func (p *fakePool) begin(root string, priority priority, work func(context.Context, *fakeWorkspace) error) {
	p.clients.Go(func() { testenv.Must(p.t, p.use(p.t.Context(), fspath.Abs(root), priority, work)) })
	synctest.Wait()
}

func TestHooksGoFirstAndOtherRequestsAsTheyCome(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.begin("a", ordinary, workFor(time.Second))
		var got []priority
		for _, next := range []priority{ordinary, long, ordinary, turnHook, editHook} {
			p.begin("a", next, func(context.Context, *fakeWorkspace) error {
				got = append(got, next)
				return nil
			})
		}
		p.clients.Wait()
		if want := []priority{editHook, turnHook, ordinary, long, ordinary}; !slices.Equal(got, want) {
			t.Errorf("the order was %v, want %v", got, want)
		}
	})
}

func TestAHookIsTheNextToStartAWorkspace(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		for i := range 2 * cores {
			p.begin(fmt.Sprint(i), ordinary, workFor(time.Duration(i+1)*time.Second))
		}
		p.begin("hook", editHook, workFor(time.Second))
		p.expectAtWork(time.Second, 1, 2*cores)
		p.clients.Wait()
	})
}

func TestAHookTakesASpareWorkspaceWhenAnOrdinaryRequestProvesSlow(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.begin("a", ordinary, workFor(time.Minute))
		p.begin("a", editHook, workFor(time.Second))
		p.expectAtWork(slowWait-time.Millisecond, 0)
		p.expectAtWork(time.Millisecond, 0, 1)
		p.clients.Wait()
	})
}

func TestASpareWorkspaceIsTheFirstToMakeRoom(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.begin("a", long, workFor(2*spareWait))
		p.begin("a", editHook, workFor(2*spareWait))
		p.clients.Wait()
		p.setBudget(2 * freshMemory)
		p.request("b")
		p.expectClosed(0, 1)
	})
}

func TestWorkAheadLeavesACoreFreeAndBeginsWithTheLatestWorkspace(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		for _, root := range []string{"a", "b", "c"} {
			p.request(root)
		}
		p.expectAtWork(quietPeriod - time.Millisecond)
		p.expectAtWork(time.Millisecond, 2)
		p.expectAtWork(time.Minute, 1)
		p.expectAtWork(time.Minute, 0)
		p.expectAtWork(time.Minute)
	})
}

func TestWorkAheadGivesWayToAnotherWorkspaceOnlyWhenCoresAreShort(t *testing.T) {
	for count, want := range map[int][]int{2: {1}, 3: {0, 1}} {
		withPool(t, func(t *testing.T, p *fakePool) {
			p.cores = count
			p.request("a")
			p.expectAtWork(quietPeriod, 0)
			p.begin("b", ordinary, workFor(time.Second))
			p.expectAtWork(0, want...)
			p.expectAtWork(time.Hour / 4)
			if n := p.opened[0].prefetches.Load(); n != 1 {
				t.Errorf("with %d cores the work was finished %d times", count, n)
			}
		})
	}
}

func TestAWorkspaceThatIsNeverQuietDefersAnothersWorkOnlyForAWhile(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.request("a")
		for range maxDeferral/time.Second - 1 {
			p.request("b")
		}
		p.expectAtWork(0)
		p.request("b")
		p.expectAtWork(0, 0)
	})
}

func TestAWorkspaceThatIsOnlyWarmedWorksAheadAtOnce(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.begin("a", ordinary, func(context.Context, *fakeWorkspace) error { return nil })
		p.expectAtWork(0, 0)
	})
}

func TestNoWorkIsDoneAheadForADeletedRoot(t *testing.T) {
	withPool(t, func(_ *testing.T, p *fakePool) {
		p.request("a")
		p.opened[0].gone.Store(true)
		p.expectAtWork(quietPeriod)
	})
}

func TestWorkAheadThatKeepsBeingInterruptedGetsToFinish(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.request("a")
		for range 20 {
			time.Sleep(10 * time.Second)
			p.request("b")
		}
		if w := p.opened[0]; w.stops.Load() == 0 || w.stops.Load() > maxPreemptions || w.prefetches.Load() != 1 {
			t.Errorf("the work stopped %d times and finished %d", w.stops.Load(), w.prefetches.Load())
		}
	})
}
