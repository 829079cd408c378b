package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"shadowlens/internal/api"
)

const (
	// startTime is about how long a checker takes to start. Only as many workspaces as there are cores start in that time.
	startTime = 3 * time.Second
	// spareWait is how long a hook waits for long work before it takes a spare workspace, and slowWait how long for ordinary work.
	// That work cannot pause between two files, since what a checker infers would then depend on where it paused.
	spareWait = time.Second
	slowWait  = 4 * time.Second
	// quietPeriod is how long after a check the next one is expected.
	// Edits come in bursts, each outdates the work ahead, and a language server cannot be interrupted within a file.
	quietPeriod = 2 * time.Second
	// maxDeferral is how long work ahead waits for other workspaces to be quiet. It then takes the gaps between their checks.
	maxDeferral = 30 * time.Second
	// maxPreemptions is how often work ahead gives way to other workspaces. A whole run of mypy starts over each time, and would never end.
	maxPreemptions = 3
)

// priority says who gets a workspace, and a core, first. The higher one does.
type priority int

const (
	// workAhead is the long work between two requests, and upkeep the little that the next request would wait for.
	// They give way to all other work in their workspace, and in any workspace when cores are short.
	workAhead priority = iota
	upkeep
	// recheck is a check that nobody waits for. It gives way to a request in its own workspace.
	recheck
	ordinary
	// long is an ordinary request that may take as long as a checker's whole run.
	long
	// turnHook is as long, but has a hook's deadline.
	turnHook
	// editHook has too little time to wait for long work, and takes a spare workspace instead.
	editHook
)

// rank lets long and ordinary requests take turns as they come, so that neither kind starves.
func (p priority) rank() priority {
	if p == long {
		return ordinary
	}
	return p
}

var (
	// errInterrupted is the cause of work that has given way. Its owner tries again.
	errInterrupted = errors.New("another check came first")
	// errUseSpare ends a hook's wait for its workspace.
	errUseSpare = errors.New("the workspace is held by a long check")
)

// claim is somebody's place in the queue, from the start of the wait to the end of the work. The pool's mu guards it.
type claim[W pooled] struct {
	slot     *slot[W]
	priority priority
	made     time.Time
	// granted is closed when the claim gets its slot. cancel ends its wait or its work.
	granted chan struct{}
	cancel  context.CancelCauseFunc
	// startsUntil is when the processes of a workspace that was cold count as started.
	startsUntil time.Time
	// isOvertaken says that a recheck has had to wait for a request, which may have outdated it.
	isOvertaken bool
}

// isStarved reports whether work ahead has given way so often that it now keeps its core.
func (c *claim[W]) isStarved() bool {
	return c.priority == workAhead && c.slot.preemptions >= maxPreemptions
}

// compare puts the claim that goes first in front. In the background, that is the one of the workspace that was used last.
func (c *claim[W]) compare(other *claim[W]) int {
	order := cmp.Compare(other.priority.rank(), c.priority.rank())
	switch {
	case order != 0, c.priority >= recheck:
		return order
	case c.isStarved() == other.isStarved():
		return other.slot.lastUsed.Compare(c.slot.lastUsed)
	case c.isStarved():
		return -1
	}
	return 1
}

// hold queues for a slot, and runs work once it has it.
func (p *pool[W]) hold(ctx context.Context, s *slot[W], priority priority, work func(context.Context, W) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(api.ErrClosed) })()

	c := &claim[W]{slot: s, priority: priority, made: time.Now(), granted: make(chan struct{}), cancel: cancel}
	p.reschedule(func() { p.queue = append(p.queue, c) })
	defer p.reschedule(func() {
		p.queue = slices.DeleteFunc(p.queue, func(other *claim[W]) bool { return other == c })
		if s.holder == c {
			s.holder = nil
			s.quietAt = s.workspace.lastChecked().Add(quietPeriod)
			if priority == workAhead && errors.Is(context.Cause(ctx), errInterrupted) {
				s.preemptions++
			}
		}
	})
	select {
	case <-c.granted:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return work(ctx, s.workspace)
}

// reschedule makes a change under p.mu, and then decides anew who works.
func (p *pool[W]) reschedule(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	slices.SortStableFunc(p.queue, (*claim[W]).compare)
	r := &round[W]{pool: p, now: time.Now(), first: map[*slot[W]]*claim[W]{}, busy: map[*slot[W]]bool{}}
	for _, c := range p.queue {
		r.decide(c)
	}
	p.timer.Stop()
	if !r.next.IsZero() && p.life.Err() == nil {
		p.timer.Reset(r.next.Sub(r.now))
	}
}

// round is one pass over the queue, from the front. The pool's mu is held.
type round[W pooled] struct {
	*pool[W]
	now time.Time
	// next is the earliest time at which a decision could change with nobody coming or going.
	next time.Time
	// first holds the foremost claim on each slot, and busy the slots that have been allotted a core.
	first map[*slot[W]]*claim[W]
	busy  map[*slot[W]]bool
	// ahead counts the cores that have been allotted to work ahead.
	ahead int
}

func (r *round[W]) decide(c *claim[W]) {
	s := c.slot
	if r.first[s] == nil {
		r.first[s] = c
	}
	if c.priority == editHook && r.needsSpare(c) {
		c.cancel(errUseSpare)
	}
	if c.priority == recheck && r.first[s].priority > recheck {
		c.isOvertaken = true
	}
	if r.first[s] != c || !r.hasCore(c) {
		if s.holder == c && c.priority <= recheck {
			c.cancel(errInterrupted)
		}
		return
	}
	r.busy[s] = true
	if c.priority == workAhead {
		r.ahead++
	}
	if s.holder == nil {
		r.grant(c)
	}
}

func (r *round[W]) grant(c *claim[W]) {
	if c.isOvertaken {
		c.cancel(errInterrupted)
		return
	}
	if c.priority >= recheck && !c.slot.workspace.isWarm() {
		if r.countStarting() >= r.cores {
			return
		}
		c.startsUntil = r.now.Add(startTime)
	}
	c.slot.holder = c
	close(c.granted)
}

// isDue reports whether a time has come, and otherwise sees to another round then.
func (r *round[W]) isDue(t time.Time) bool {
	if !r.now.Before(t) {
		return true
	}
	if r.next.IsZero() || t.Before(r.next) {
		r.next = t
	}
	return false
}

func (r *round[W]) countStarting() (count int) {
	for _, c := range r.queue {
		if !r.isDue(c.startsUntil) {
			count++
		}
	}
	return count
}

// hasCore is true of every check. Work ahead leaves one core for the next request, and one for each that is expected.
func (r *round[W]) hasCore(c *claim[W]) bool {
	switch {
	case c.priority >= recheck:
		return true
	case c.priority == upkeep:
		return len(r.busy) < r.cores
	case !r.isDue(c.slot.quietAt):
		return false
	case c.isStarved():
		return r.ahead < r.cores-1
	}
	taken := len(r.busy)
	if !r.isDue(c.slot.lastUsed.Add(maxDeferral)) {
		for _, s := range r.slots {
			if !r.busy[s] && !r.isDue(s.quietAt) {
				taken++
			}
		}
	}
	return taken < r.cores-1
}

// needsSpare reports whether a hook should stop waiting for the holder of its workspace.
func (r *round[W]) needsSpare(c *claim[W]) bool {
	holder := c.slot.holder
	switch {
	case holder == nil, c.slot.isSpare:
		return false
	case holder.priority == long, holder.priority == turnHook:
		hasSpare := r.slots[slotKey{root: c.slot.root, isSpare: true}] != nil
		return hasSpare || r.isDue(c.made.Add(spareWait))
	}
	return holder.priority == ordinary && r.isDue(c.made.Add(slowWait))
}
