package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/osutil"
)

const (
	// idleLife is how long an unused workspace stays, and spareLife how long a spare one does.
	idleLife  = 30 * time.Minute
	spareLife = time.Minute
	// idleInterval is how often an idle workspace looks whether its root is still there.
	idleInterval = 10 * time.Second
	// maxMemory is the memory above which one workspace's processes are stopped between two requests.
	maxMemory = 3 << 30
	// maxCold is how many workspaces stay without a process, for their scans and baselines.
	maxCold = 4
	// crowdedTime is how long the pool counts as crowded after it has had to make room.
	crowdedTime = time.Minute
)

// defaultBudget leaves two thirds of the machine to the editor, the agents and the tests.
func defaultBudget() int64 { return osutil.TotalMemory() / 3 }

// idle looks after a slot until its next user cancels ctx, or until it is retired.
func (p *pool[W]) idle(ctx context.Context, s *slot[W]) {
	life := idleLife
	if s.isSpare {
		life = spareLife
	}
	// In a crowded pool, the workspace would be stopped before its baseline is used.
	if isCrowded := p.trim(); !isCrowded && !s.isSpare {
		p.active.Go(func() {
			_ = s.lock.with(ctx, func() error { return s.prefetch(ctx) })
			if ctx.Err() == nil {
				p.trim() // A baseline makes a checker grow.
			}
		})
	} else {
		_ = s.lock.with(ctx, func() error {
			s.stopIfLarge()
			return nil
		})
	}
	for since := time.Now(); time.Since(since) < life && !s.workspace.isGone(); {
		if clock.Sleep(ctx, idleInterval) != nil {
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() == nil {
		p.retire(s)
	}
}

func (s *slot[W]) prefetch(ctx context.Context) error {
	s.stopIfLarge()
	if ctx.Err() == nil {
		s.workspace.prefetch(ctx)
		s.stopIfLarge()
	}
	return nil
}

func (s *slot[W]) stopIfLarge() {
	if s.workspace.memory() > maxMemory {
		s.workspace.stop()
	}
}

// measure returns the memory of each slot's processes, and their sum.
func (p *pool[W]) measure() (sizes map[*slot[W]]int64, total int64) {
	sizes = map[*slot[W]]int64{}
	for _, s := range p.members() {
		sizes[s] = s.workspace.memory()
		total += sizes[s]
	}
	return sizes, total
}

// trim retires idle workspaces, the least recently used first, until the processes fit the budget. It reports whether the pool is crowded.
// The latest warm one stays whatever it takes. Those without a process are counted apart, and never end another's.
func (p *pool[W]) trim() (isCrowded bool) {
	sizes, total := p.measure()
	p.mu.Lock()
	defer p.mu.Unlock()
	var warm, cold []*slot[W]
	for _, s := range slices.SortedFunc(maps.Keys(sizes), func(a, b *slot[W]) int { return a.lastUsed.Compare(b.lastUsed) }) {
		switch {
		case p.slots[s.slotKey] != s: // It has been retired since it was measured.
			total -= sizes[s]
		case sizes[s] > 0:
			warm = append(warm, s)
		default:
			cold = append(cold, s)
		}
	}
	for i, s := range warm {
		if total > p.budget && s.users == 0 && i < len(warm)-1 {
			p.retire(s)
			total -= sizes[s]
			p.crowdedUntil = time.Now().Add(crowdedTime)
		}
	}
	excess := len(cold) - maxCold
	for _, s := range cold {
		if excess > 0 && s.users == 0 {
			p.retire(s)
			excess--
		}
	}
	return time.Now().Before(p.crowdedUntil)
}

// retire stops a slot that has no users, as soon as its background work has ended. p.mu is held.
func (p *pool[W]) retire(s *slot[W]) {
	delete(p.slots, s.slotKey)
	s.interrupt()
	p.active.Go(func() {
		s.lock <- struct{}{}
		s.workspace.stop()
	})
}
