package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
)

const (
	// startTime is about how long a checker takes to start. Only as many workspaces as there are cores start in that time.
	startTime = 3 * time.Second
	// spareWait is how long a short check waits for a long one before it takes a spare workspace.
	spareWait = time.Second
	// freshMemory is about what a workspace takes once it is warm.
	freshMemory = 300 << 20
)

// pooled is what the pool needs of a workspace.
type pooled interface {
	// prefetch works ahead in the background, until it is done or cancelled.
	prefetch(ctx context.Context)
	// isWarm reports whether a process runs, memory gives the resident bytes of all, and isGone says that the root is deleted.
	// These three may be called at any time.
	isWarm() bool
	isGone() bool
	memory() int64
	// stop ends the processes and removes the mirrors. A later request starts them again.
	stop()
}

// pool lends out workspaces, each to one user at a time. Between users a workspace prefetches in the background.
type pool[W pooled] struct {
	open func(fspath.Abs) W
	// life ends when the pool closes.
	life context.Context
	end  context.CancelCauseFunc
	// active counts the users, and the goroutines that prefetch in a workspace or stop one.
	active sync.WaitGroup
	// warming lets one optional request run at a time.
	warming semaphore
	// starting holds a token for each workspace whose processes are starting.
	starting semaphore

	mu    sync.Mutex // guards the rest, and the fields of a slot below lock
	slots map[slotKey]*slot[W]
	// budget is the memory that all processes together may keep.
	budget       int64
	crowdedUntil time.Time
}

// slotKey names a workspace. A root has a second, spare one while a long check holds its first.
type slotKey struct {
	root    fspath.Abs
	isSpare bool
}

type slot[W pooled] struct {
	slotKey
	workspace W
	lock      semaphore

	// users counts those who hold or await the lock, background work apart.
	users    int
	lastUsed time.Time
	// urgent counts the users who go ahead of the patient ones. calm ends when the first comes, and rush when the last goes.
	urgent     int
	calm, rush phase
	// long counts the users whose work may take as long as a checker's whole run.
	long int
	// interrupt ends the slot's idle time, and so its background work.
	interrupt context.CancelFunc
}

// phase is a stretch of time.
type phase struct {
	context.Context
	end context.CancelFunc
}

func newPhase() phase {
	ctx, end := context.WithCancel(context.Background())
	return phase{ctx, end}
}

// semaphore is a lock whose wait can be cancelled. It holds a token while somebody has it.
type semaphore chan struct{}

func (s semaphore) with(ctx context.Context, work func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func newPool[W pooled](open func(fspath.Abs) W, cores int) *pool[W] {
	p := &pool[W]{open: open, warming: make(semaphore, 1), starting: make(semaphore, cores), slots: map[slotKey]*slot[W]{}, budget: defaultBudget()}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// setBudget sets the memory that all processes together may keep. Zero is the default.
func (p *pool[W]) setBudget(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budget = cmp.Or(bytes, defaultBudget())
}

// use runs work when the root's workspace is free. It goes ahead of background work.
func (p *pool[W]) use(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	return p.useSlot(ctx, slotKey{root: root}, 0, work)
}

// useLong is use for work that may take as long as a checker's whole run.
func (p *pool[W]) useLong(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	return p.useSlot(ctx, slotKey{root: root}, 1, work)
}

// useSoon is use for work that has too little time to wait for long work, and takes a spare workspace instead.
// The long work cannot pause between two files, since what a checker infers would then depend on where it paused.
func (p *pool[W]) useSoon(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	const looks = 20
	for range looks {
		isHeld, hasSpare := p.isHeldLong(root)
		if !isHeld {
			return p.use(ctx, root, work)
		}
		if hasSpare || clock.Sleep(ctx, spareWait/looks) != nil {
			break
		}
	}
	return p.useSlot(ctx, slotKey{root: root, isSpare: true}, 0, work)
}

func (p *pool[W]) isHeldLong(root fspath.Abs) (isHeld, hasSpare bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.slots[slotKey{root: root}]
	return s != nil && s.long > 0, p.slots[slotKey{root: root, isSpare: true}] != nil
}

// useSlot adds long, which is 0 or 1, to the slot's count of long users.
func (p *pool[W]) useSlot(ctx context.Context, key slotKey, long int, work func(context.Context, W) error) error {
	s, err := p.enter(key)
	if err != nil {
		return err
	}
	defer p.leave(s)
	p.addUrgent(s, 1, long)
	defer p.addUrgent(s, -1, -long)
	return p.occupy(ctx, s, work)
}

// errInterrupted is the cause of patient work that has given way to a user.
var errInterrupted = errors.New("another check came first")

// usePatiently is use for work that must delay no other. It ends with errInterrupted when a user comes or,
// if there are some already, once they have gone. The caller then tries again.
func (p *pool[W]) usePatiently(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	s, err := p.enter(slotKey{root: root})
	if err != nil {
		return err
	}
	defer p.leave(s)
	p.mu.Lock()
	calm, rush := s.calm, s.rush
	p.mu.Unlock()
	if calm.Err() != nil {
		select {
		case <-rush.Done():
			return errInterrupted
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(calm, func() { cancel(errInterrupted) })()
	return p.occupy(ctx, s, work)
}

func (p *pool[W]) addUrgent(s *slot[W], n, long int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.long += long
	if s.urgent == 0 {
		s.calm.end()
		s.rush = newPhase()
	}
	s.urgent += n
	if s.urgent == 0 {
		s.rush.end()
		s.calm = newPhase()
	}
}

func (p *pool[W]) occupy(ctx context.Context, s *slot[W], work func(context.Context, W) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(api.ErrClosed) })()
	return s.lock.with(ctx, func() error {
		if !s.workspace.isWarm() {
			started, err := p.awaitStart(ctx)
			if err != nil {
				return err
			}
			defer started()
		}
		return work(ctx, s.workspace)
	})
}

// awaitStart waits for a turn to start processes. The turn ends with a call of started, or after startTime.
func (p *pool[W]) awaitStart(ctx context.Context) (started func(), err error) {
	select {
	case p.starting <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { <-p.starting })
	timer := time.AfterFunc(startTime, release)
	return func() {
		timer.Stop()
		release()
	}, nil
}

// useIfRoom is use for work that starts a workspace's processes, and is not worth another workspace's place.
func (p *pool[W]) useIfRoom(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	return p.warming.with(ctx, func() error {
		sizes, total := p.measure()
		p.mu.Lock()
		s := p.slots[slotKey{root: root}]
		isNeedless := s != nil && s.users > 0 // Waiting for that user would hold up the other roots.
		hasRoom := total == 0 || sizes[s] > 0 || total+freshMemory <= p.budget
		p.mu.Unlock()
		if isNeedless || !hasRoom {
			return nil
		}
		return p.use(ctx, root, work)
	})
}

func (p *pool[W]) enter(key slotKey) (*slot[W], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := context.Cause(p.life); err != nil {
		return nil, err
	}
	s := p.slots[key]
	if s == nil {
		s = &slot[W]{slotKey: key, workspace: p.open(key.root), lock: make(semaphore, 1), calm: newPhase(), interrupt: func() {}}
		p.slots[key] = s
	}
	s.interrupt()
	s.users++
	p.active.Add(1)
	return s, nil
}

func (p *pool[W]) leave(s *slot[W]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.active.Done()
	s.users--
	s.lastUsed = time.Now()
	if s.users > 0 {
		return
	}
	if p.life.Err() != nil {
		p.retire(s)
		return
	}

	var background context.Context
	background, s.interrupt = context.WithCancel(p.life)
	p.active.Go(func() { p.idle(background, s) })
}

// members returns the slots, in order of their roots.
func (p *pool[W]) members() []*slot[W] {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.slots), func(a, b *slot[W]) int { return cmp.Compare(a.root, b.root) })
}

func (p *pool[W]) close() {
	p.mu.Lock()
	p.end(api.ErrClosed)
	for _, s := range p.slots {
		if s.users == 0 { // the last user of any other retires it
			p.retire(s)
		}
	}
	p.mu.Unlock()
	p.active.Wait()
}
