package engine

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

// requestWide is a request that leaves a second process of some size behind.
func (p *fakePool) requestWide(root fspath.Abs, size int64) {
	p.t.Helper()
	testenv.Must(p.t, p.use(p.t.Context(), root, ordinary, func(ctx context.Context, w *fakeWorkspace) error {
		err := workFor(time.Second)(ctx, w)
		w.second.Add(size)
		w.rss.Add(size)
		return err
	}))
	synctest.Wait()
}

func TestASecondProcessNeedsCoresOfItsOwnAndRoomInTheBudget(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		expect := func(when string, memory int64, want bool) {
			t.Helper()
			if got := p.hasRoom(memory); got != want {
				t.Errorf("%s: the room for %d bytes is %t", when, memory, got)
			}
		}
		p.hold("a", api.ErrClosed)
		expect("on two cores", 0, false)
		p.reschedule(func() { p.cores = 2 * coresPerProcess })
		expect("on four cores", (maxWarm-1)*freshMemory, true)
		expect("over the budget", (maxWarm-1)*freshMemory+1, false)
		p.hold("b", api.ErrClosed)
		expect("beside another check", 0, false)
	})
}

func TestASecondProcessEndsBeforeAnyWorkspaceDoes(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		for i := range maxWarm - 2 {
			p.request(fmt.Sprint(i))
		}
		p.requestWide("wide", freshMemory)
		wide := p.opened[maxWarm-2]
		if wide.second.Load() == 0 {
			t.Error("it has ended though it fits")
		}
		p.request("one more")
		p.expectClosed(0)
		if wide.second.Load() != 0 {
			t.Error("it stays though the pool is over its budget")
		}
	})
}

func TestASecondProcessEndsAloneWhenItIdlesOrMakesItsWorkspaceTooLarge(t *testing.T) {
	withPool(t, func(t *testing.T, p *fakePool) {
		p.setBudget(2 * maxMemory)
		p.requestWide("large", maxMemory)
		p.requestWide("idle", freshMemory)
		p.expectClosed(secondLife - idleInterval)
		large, idle := p.opened[0], p.opened[1]
		if large.second.Load() != 0 || idle.second.Load() == 0 {
			t.Errorf("the second processes take %d and %d bytes", large.second.Load(), idle.second.Load())
		}
		p.expectClosed(idleInterval)
		if idle.second.Load() != 0 {
			t.Error("an idle one stays")
		}
	})
}
