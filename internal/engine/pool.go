package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

const (
	// maxWarm is how many workspaces keep a checker's process. More run only until the requests that use them have ended.
	// As many again may stay without one, for their scans and baselines.
	maxWarm = 4
	// idleLife is how long an unused workspace stays.
	idleLife = 30 * time.Minute
	// maxMemory is the memory above which a workspace's processes are stopped between two requests.
	maxMemory = 3 << 30
)

// pooled is what the pool needs of a workspace.
type pooled interface {
	// prefetch works ahead in the background, until it is done or cancelled.
	prefetch(ctx context.Context)
	// isWarm reports whether a process runs, and memory gives the resident bytes of all. Both may be called at any time.
	isWarm() bool
	memory() int64
	// stop ends the processes and removes the mirrors. A later request starts them again.
	stop()
}

// pool lends out workspaces, each to one user at a time. Between users a workspace prefetches in the background.
type pool[W pooled] struct {
	open func() W
	// life ends when the pool closes.
	life context.Context
	end  context.CancelCauseFunc
	// active counts the users, and the goroutines that prefetch in a workspace or stop one.
	active sync.WaitGroup
	// warming lets one optional request run at a time.
	warming semaphore

	mu    sync.Mutex // guards slots, and the fields of a slot below lock
	slots map[fspath.Abs]*slot[W]
}

type slot[W pooled] struct {
	root      fspath.Abs
	workspace W
	lock      semaphore

	// users counts those who hold or await the lock, background work apart.
	users    int
	lastUsed time.Time
	// urgent counts the users who go ahead of the patient ones. calm ends when the first comes, and rush when the last goes.
	urgent     int
	calm, rush phase
	// interrupt stops the background work, and expiry retires the slot once it has idled.
	interrupt context.CancelFunc
	expiry    *time.Timer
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

func newPool[W pooled](open func() W) *pool[W] {
	p := &pool[W]{open: open, warming: make(semaphore, 1), slots: map[fspath.Abs]*slot[W]{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// use runs work when the root's workspace is free. It goes ahead of background work.
func (p *pool[W]) use(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	s, err := p.enter(root)
	if err != nil {
		return err
	}
	defer p.leave(s)
	p.addUrgent(s, 1)
	defer p.addUrgent(s, -1)
	return p.occupy(ctx, s, work)
}

// errInterrupted is the cause of patient work that has given way to a user.
var errInterrupted = errors.New("another check came first")

// usePatiently is use for work that must delay no other. It ends with errInterrupted when a user comes or,
// if there are some already, once they have gone. The caller then tries again.
func (p *pool[W]) usePatiently(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	s, err := p.enter(root)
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

func (p *pool[W]) addUrgent(s *slot[W], n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.urgent == 0 {
		s.calm.end()
		s.rush = newPhase()
	}
	if s.urgent += n; s.urgent == 0 {
		s.rush.end()
		s.calm = newPhase()
	}
}

func (p *pool[W]) occupy(ctx context.Context, s *slot[W], work func(context.Context, W) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(api.ErrClosed) })()
	return s.lock.with(ctx, func() error { return work(ctx, s.workspace) })
}

// useIfRoom is use for work that is not worth another workspace's place.
func (p *pool[W]) useIfRoom(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	return p.warming.with(ctx, func() error {
		othersWarm := 0
		for other, workspace := range p.members() {
			if other != root && workspace.isWarm() {
				othersWarm++
			}
		}
		if othersWarm >= maxWarm {
			return nil
		}
		return p.use(ctx, root, work)
	})
}

func (p *pool[W]) enter(root fspath.Abs) (*slot[W], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := context.Cause(p.life); err != nil {
		return nil, err
	}
	s := p.slots[root]
	if s == nil {
		s = &slot[W]{root: root, workspace: p.open(), lock: make(semaphore, 1), calm: newPhase()}
		p.slots[root] = s
	}
	s.cancelBackground()
	s.users++
	p.active.Add(1)
	return s, nil
}

func (s *slot[W]) cancelBackground() {
	if s.interrupt != nil {
		s.interrupt()
		s.expiry.Stop()
	}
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
	s.expiry = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if background.Err() == nil {
			p.retire(s)
		}
	})
	p.active.Go(func() { _ = s.lock.with(background, func() error { return s.prefetch(background) }) })
	p.trim()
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

// trim retires the least recently used idle workspaces beyond maxWarm. p.mu is held.
// Warm and cold ones are counted apart, so that a patch which needs no process never ends another project's.
func (p *pool[W]) trim() {
	byWarmth := map[bool][]*slot[W]{}
	for _, s := range p.slots {
		warm := s.workspace.isWarm()
		byWarmth[warm] = append(byWarmth[warm], s)
	}
	for _, slots := range byWarmth {
		slices.SortFunc(slots, func(a, b *slot[W]) int { return a.lastUsed.Compare(b.lastUsed) })
		excess := len(slots) - maxWarm
		for _, s := range slots {
			if excess > 0 && s.users == 0 {
				p.retire(s)
				excess--
			}
		}
	}
}

// retire stops a slot that has no users, as soon as its background work has ended. p.mu is held.
func (p *pool[W]) retire(s *slot[W]) {
	delete(p.slots, s.root)
	s.cancelBackground()
	p.active.Go(func() {
		s.lock <- struct{}{}
		s.workspace.stop()
	})
}

// members returns the workspaces by root.
func (p *pool[W]) members() map[fspath.Abs]W {
	p.mu.Lock()
	defer p.mu.Unlock()
	workspaces := map[fspath.Abs]W{}
	for root, s := range p.slots {
		workspaces[root] = s.workspace
	}
	return workspaces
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
