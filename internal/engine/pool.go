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
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
)

// pooled is what the pool needs of a workspace.
type pooled interface {
	// prepare does the little that the next check would wait for, and prefetch the long work ahead.
	// Both keep what they have done when they are cancelled.
	prepare(ctx context.Context)
	prefetch(ctx context.Context)
	// lastChecked returns when the latest check ended.
	lastChecked() time.Time
	// isWarm reports whether a process runs, memory gives the resident bytes of all, and isGone says that the root is deleted.
	// These three may be called at any time.
	isWarm() bool
	isGone() bool
	memory() int64
	// shrink ends the processes that only save time. It too may be called at any time.
	shrink()
	// stop ends the processes and removes the mirrors. A later request starts them again.
	stop()
}

// pool lends out workspaces, each to one user at a time and by priority. Between users a workspace works in the background.
type pool[W pooled] struct {
	open func(fspath.Abs) W
	// cores is at least two, so that there is one for work ahead.
	cores int
	// defaultBudget leaves two thirds of the machine to the editor, the agents and the tests.
	defaultBudget int64
	// life ends when the pool closes.
	life context.Context
	end  context.CancelCauseFunc
	// active counts the users, and the goroutines that stop a workspace.
	active sync.WaitGroup
	// warming lets one optional request run at a time.
	warming semaphore

	mu    sync.Mutex // guards the rest, the claims, and the fields of a slot below workspace
	slots map[slotKey]*slot[W]
	// queue holds all who have or await a slot. timer has it looked at again when a wait is over.
	queue []*claim[W]
	timer *time.Timer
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

	holder *claim[W]
	// users counts those who hold or await the slot, background work apart.
	users    int
	lastUsed time.Time
	// quietAt is when the next check is no longer expected.
	quietAt time.Time
	// preemptions counts the times that its work ahead has given way since it was last used.
	preemptions int
	// endIdle ends the slot's idle time, and so its background work.
	endIdle context.CancelFunc
	// idlers counts the goroutines that look after the slot in its idle times.
	idlers sync.WaitGroup
}

func newPool[W pooled](open func(fspath.Abs) W, cores int) *pool[W] {
	p := &pool[W]{open: open, cores: max(2, cores), warming: make(semaphore, 1), slots: map[slotKey]*slot[W]{}}
	p.defaultBudget = osutil.TotalMemory() / 3
	p.budget = p.defaultBudget
	p.life, p.end = context.WithCancelCause(context.Background())
	p.timer = time.AfterFunc(idleLife, func() { p.reschedule(func() {}) })
	return p
}

// setBudget sets the memory that all processes together may keep. Zero is the default.
func (p *pool[W]) setBudget(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budget = cmp.Or(bytes, p.defaultBudget)
}

// use runs work on the root's workspace when its turn has come.
// A recheck ends with errInterrupted when a request comes or, if there are some already, once they have gone.
func (p *pool[W]) use(ctx context.Context, root fspath.Abs, priority priority, work func(context.Context, W) error) error {
	useSlot := func(key slotKey) error {
		s, err := p.enter(key)
		if err != nil {
			return err
		}
		defer p.leave(s)
		return p.hold(ctx, s, priority, work)
	}
	err := useSlot(slotKey{root: root})
	if errors.Is(err, errUseSpare) {
		return useSlot(slotKey{root: root, isSpare: true})
	}
	return err
}

// useIfRoom is use for work that starts a workspace's processes, and is not worth another workspace's place.
func (p *pool[W]) useIfRoom(ctx context.Context, root fspath.Abs, work func(context.Context, W) error) error {
	return p.warming.with(ctx, func() error {
		sizes, total := p.measure()
		p.mu.Lock()
		s := p.slots[slotKey{root: root}]
		isInUse := s != nil && s.users > 0 // Waiting for that user would hold up the other roots.
		hasRoom := total == 0 || sizes[s] > 0 || total+check.FreshMemory <= p.budget
		p.mu.Unlock()
		if isInUse || !hasRoom {
			return nil
		}
		return p.use(ctx, root, ordinary, work)
	})
}

// coresPerProcess is what a language server keeps busy: it checks on one thread, and compiles itself and collects garbage on others.
const coresPerProcess = 2

// hasRoom reports whether the checks that run or wait leave the cores for one more process, and so much more memory fits the budget.
func (p *pool[W]) hasRoom(memory int64) bool {
	var total int64
	if memory > 0 {
		_, total = p.measure()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	checking := map[*slot[W]]bool{}
	for _, c := range p.queue {
		if c.priority >= recheck {
			checking[c.slot] = true
		}
	}
	return (len(checking)+1)*coresPerProcess <= p.cores && total+memory <= p.budget
}

func (p *pool[W]) enter(key slotKey) (*slot[W], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := context.Cause(p.life); err != nil {
		return nil, err
	}
	s := p.slots[key]
	if s == nil {
		s = &slot[W]{slotKey: key, workspace: p.open(key.root), endIdle: func() {}}
		p.slots[key] = s
	}
	s.endIdle()
	s.users++
	p.active.Add(1)
	return s, nil
}

func (p *pool[W]) leave(s *slot[W]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.active.Done()
	s.users--
	s.preemptions = 0
	s.lastUsed = time.Now()
	if s.users > 0 {
		return
	}
	if p.life.Err() != nil {
		p.retire(s)
		return
	}

	var background context.Context
	background, s.endIdle = context.WithCancel(p.life)
	s.idlers.Go(func() { p.idle(background, s) })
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
	p.timer.Stop()
	for _, s := range p.slots {
		if s.users == 0 { // the last user of any other retires it
			p.retire(s)
		}
	}
	p.mu.Unlock()
	p.active.Wait()
}
