package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

const (
	// maxWarm is how many workspaces keep a pyright. More run only while all of them are in use.
	maxWarm = 4
	// idleLife is how long an unused workspace stays warm.
	idleLife = 30 * time.Minute
	// maxResident is the memory above which a pyright is replaced between two requests.
	maxResident = 3 << 30
)

// workspace is what the pool needs of a *validate.Workspace.
type workspace interface {
	Run(ctx context.Context, task *Task, progress func(api.Progress)) (*api.Result, error)
	Warm(ctx context.Context, task *Task) error
	Settle(ctx context.Context)
	Process() (pid int, rss int64)
	Close()
}

// pool lends out workspaces, each to one user at a time. Between users a workspace settles in the background.
type pool struct {
	open func() workspace
	// life ends when the pool closes.
	life context.Context
	end  context.CancelCauseFunc
	// active counts the users, and the goroutines that settle or close a workspace.
	active   sync.WaitGroup
	optional turn

	mu    sync.Mutex // guards slots, and the fields of a slot below turn
	slots map[string]*slot
}

type slot struct {
	root      string
	workspace workspace
	turn

	// users counts those who have or await the turn, background work apart.
	users    int
	lastUsed time.Time
	// interrupt stops the background work, and expiry closes the slot once it has idled.
	interrupt context.CancelFunc
	expiry    *time.Timer
}

func newPool(open func() workspace) *pool {
	p := &pool{open: open, optional: make(turn, 1), slots: map[string]*slot{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// use runs work when the root's workspace is free. It goes ahead of background work.
func (p *pool) use(ctx context.Context, root string, work func(context.Context, workspace) error) error {
	s, err := p.enter(root)
	if err != nil {
		return err
	}
	defer p.leave(s)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(api.ErrClosed) })()
	return s.withTurn(ctx, func() error { return work(ctx, s.workspace) })
}

// useIfRoom is use for work that is not worth another workspace's place. Such work runs one at a time.
func (p *pool) useIfRoom(ctx context.Context, root string, work func(context.Context, workspace) error) error {
	return p.optional.withTurn(ctx, func() error {
		p.mu.Lock()
		hasRoom := len(p.slots) < maxWarm || p.slots[root] != nil
		p.mu.Unlock()
		if !hasRoom {
			return nil
		}
		return p.use(ctx, root, work)
	})
}

// turn holds a token while somebody has it.
type turn chan struct{}

func (t turn) withTurn(ctx context.Context, work func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *pool) enter(root string) (*slot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := context.Cause(p.life); err != nil {
		return nil, err
	}
	s := p.slots[root]
	if s == nil {
		s = &slot{root: root, workspace: p.open(), turn: make(turn, 1)}
		p.slots[root] = s
	}
	s.rouse()
	s.users++
	p.active.Add(1)
	p.trim()
	return s, nil
}

func (s *slot) rouse() {
	if s.interrupt != nil {
		s.interrupt()
		s.expiry.Stop()
	}
}

func (p *pool) leave(s *slot) {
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
	p.active.Go(func() { _ = s.withTurn(background, func() error { return s.settle(background) }) })
	p.trim()
}

func (s *slot) settle(ctx context.Context) error {
	s.recycle()
	if ctx.Err() == nil {
		s.workspace.Settle(ctx)
		s.recycle()
	}
	return nil
}

func (s *slot) recycle() {
	if _, rss := s.workspace.Process(); rss > maxResident {
		s.workspace.Close()
	}
}

// trim retires the least recently used idle workspaces beyond maxWarm. p.mu is held.
func (p *pool) trim() {
	if len(p.slots) <= maxWarm {
		return
	}
	for _, s := range slices.SortedFunc(maps.Values(p.slots), func(a, b *slot) int { return a.lastUsed.Compare(b.lastUsed) }) {
		if len(p.slots) > maxWarm && s.users == 0 {
			p.retire(s)
		}
	}
}

// retire closes a slot that has no users, as soon as its background work has stopped. p.mu is held.
func (p *pool) retire(s *slot) {
	delete(p.slots, s.root)
	s.rouse()
	p.active.Go(func() {
		s.turn <- struct{}{}
		s.workspace.Close()
	})
}

func (p *pool) backends() []api.Backend {
	p.mu.Lock()
	slots := maps.Clone(p.slots)
	p.mu.Unlock()
	running := []api.Backend{}
	for _, root := range slices.Sorted(maps.Keys(slots)) {
		if pid, rss := slots[root].workspace.Process(); pid != 0 {
			running = append(running, api.Backend{PID: pid, Workspace: fspath.Abs(root), RSSBytes: rss})
		}
	}
	return running
}

func (p *pool) close() {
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
