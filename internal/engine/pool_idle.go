package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/clock"
)

const (
	// idleLife is how long an unused workspace stays, and spareLife how long a spare one does.
	idleLife  = 30 * time.Minute
	spareLife = time.Minute
	// secondLife is how long an unused workspace keeps a second process.
	secondLife = 5 * time.Minute
	// idleInterval is how often an idle workspace looks whether its root is still there.
	idleInterval = 10 * time.Second
	// maxMemory is the memory above which one workspace's processes are stopped between two requests.
	maxMemory = 3 << 30
	// maxCold is how many workspaces stay without a process, for their scans and baselines.
	maxCold = 4
	// crowdedTime is how long the pool counts as crowded after it has had to make room.
	crowdedTime = time.Minute
)

// idle looks after a slot until its next user cancels ctx, or until it is retired.
func (p *pool[W]) idle(ctx context.Context, s *slot[W]) {
	p.stopIfLarge(ctx, s)
	p.trim()
	life := spareLife
	if !s.isSpare {
		life = idleLife
		s.idlers.Go(func() {
			p.inBackground(ctx, s, upkeep, s.workspace.prepare)
			p.inBackground(ctx, s, workAhead, s.workspace.prefetch)
			if ctx.Err() == nil { // A baseline makes a checker grow.
				p.stopIfLarge(ctx, s)
				p.trim()
			}
		})
	}
	for since := time.Now(); time.Since(since) < life && !s.workspace.isGone(); {
		if clock.Sleep(ctx, idleInterval) != nil {
			return
		}
		if time.Since(since) >= secondLife {
			s.workspace.shrink()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() == nil {
		p.retire(s)
	}
}

// inBackground takes work up again whenever it has had to give way, unless it would be thrown away.
// In a crowded pool, the workspace would be stopped before the work is used.
func (p *pool[W]) inBackground(ctx context.Context, s *slot[W], priority priority, work func(context.Context)) {
	for err := errInterrupted; errors.Is(err, errInterrupted) && ctx.Err() == nil; {
		err = p.hold(ctx, s, priority, func(ctx context.Context, w W) error {
			if !p.isCrowded() && !w.isGone() {
				work(ctx)
			}
			return context.Cause(ctx)
		})
	}
}

func (p *pool[W]) isCrowded() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.crowdedUntil)
}

func (p *pool[W]) stopIfLarge(ctx context.Context, s *slot[W]) {
	if s.workspace.memory() > maxMemory {
		s.workspace.shrink()
	}
	if s.workspace.memory() > maxMemory {
		_ = p.hold(ctx, s, ordinary, func(_ context.Context, w W) error { // If a user comes first, the next idle time does it.
			w.stop()
			return nil
		})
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

// shrinkToFit ends second processes until all fit the budget, and then measures.
func (p *pool[W]) shrinkToFit() (sizes map[*slot[W]]int64, total int64) {
	sizes, total = p.measure()
	p.mu.Lock()
	budget := p.budget
	order := slices.SortedFunc(maps.Keys(sizes), (*slot[W]).compareForEviction)
	p.mu.Unlock()
	for _, s := range order {
		if total > budget {
			s.workspace.shrink()
			total -= sizes[s]
			sizes[s] = s.workspace.memory()
			total += sizes[s]
		}
	}
	return sizes, total
}

// trim retires idle workspaces until the processes fit the budget: the spare ones, and then the least recently used first.
// The latest warm one stays whatever it takes. Those without a process are counted apart, and never end another's.
func (p *pool[W]) trim() {
	sizes, total := p.shrinkToFit()
	p.mu.Lock()
	defer p.mu.Unlock()
	var warm, cold []*slot[W]
	for _, s := range slices.SortedFunc(maps.Keys(sizes), (*slot[W]).compareForEviction) {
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
}

func (s *slot[W]) compareForEviction(other *slot[W]) int {
	switch {
	case s.isSpare == other.isSpare:
		return s.lastUsed.Compare(other.lastUsed)
	case s.isSpare:
		return -1
	}
	return 1
}

// retire stops a slot that has no users, as soon as its background work has ended. p.mu is held.
func (p *pool[W]) retire(s *slot[W]) {
	delete(p.slots, s.slotKey)
	s.endIdle()
	p.active.Go(func() {
		s.idlers.Wait()
		s.workspace.stop()
	})
}
