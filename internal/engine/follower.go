package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/engine/board"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

const (
	proposalLife = 30 * time.Minute
	// expiryInterval is how often the ages of proposals and endings are looked at.
	expiryInterval = 10 * time.Second
	// pollInterval is the least time between two polls of a workspace. Polling works on every file system,
	// and takes none of the watches that the person's editor needs.
	pollInterval = 400 * time.Millisecond
	// After a poll, the next waits idleBackoff times as long as that one took.
	idleBackoff = 100
	// If that wait would be over slowPoll, largeBackoff takes its place.
	largeBackoff = 25
	slowPoll     = 3 * time.Second
	// busyBackoff takes its place while a change is expected.
	busyBackoff = 4
	// writeTime is how long after its check an agent usually writes a patch.
	writeTime = 3 * time.Second
	// typingPause is how long the disk must rest before a refit. Auto-save writes a second after each burst of keys,
	// and a save may leave a file empty or absent for a moment.
	typingPause = 1500 * time.Millisecond
)

// follower keeps the proposals true to the disk, in the workspaces that an editor watches.
type follower struct {
	engine *engine
	life   context.Context
	end    context.CancelFunc
	// workers counts the loop and the rechecks.
	workers sync.WaitGroup
	// woken has a token after a save or a request, or when a watcher has come or gone.
	woken chan struct{}

	mu sync.Mutex // guards the rest, and is held for a whole poll
	// watchers holds the folders of each editor.
	watchers   map[*[]fspath.Abs]bool
	workspaces map[fspath.Abs]*followed
}

// followed is a watched workspace that has proposals.
type followed struct {
	scanner vfs.Scanner
	// polled is when the latest poll ended, and took how long the last two took. The first reads every file.
	polled time.Time
	took   [2]time.Duration
	// due is when to poll again.
	due time.Time
	// observations is keyed by the proposal's id.
	observations map[string]observation
	// rechecking is the id of the proposal that was last rechecked. recheck is the context of that work, and interrupt cancels it.
	rechecking string
	recheck    context.Context
	interrupt  context.CancelFunc
}

// observation is the disk as it bears on one proposal.
type observation struct {
	inputs    api.Inputs
	unscanned []osutil.Stamp
	// since is when it was first seen so.
	since time.Time
	// compared is the version of the proposal that was last compared with it.
	compared *api.Proposal
}

// newFollower returns a follower that must be closed.
func newFollower(e *engine) *follower {
	f := &follower{
		engine:     e,
		woken:      make(chan struct{}, 1),
		watchers:   map[*[]fspath.Abs]bool{},
		workspaces: map[fspath.Abs]*followed{},
	}
	f.life, f.end = context.WithCancel(context.Background())
	f.workers.Go(f.run)
	return f
}

func (f *follower) close() {
	f.mu.Lock()
	f.end()
	f.mu.Unlock()
	f.workers.Wait()
}

// watch follows the workspaces that an editor sees until it calls the result.
// It polls them first, so that the editor is never shown a verdict that went out of date while nobody watched.
func (f *follower) watch(folders []fspath.Abs) (unwatch func()) {
	f.mu.Lock()
	f.watchers[&folders] = true
	f.mu.Unlock()
	f.pollDue(false)
	f.wake()
	return func() {
		f.mu.Lock()
		delete(f.watchers, &folders)
		f.mu.Unlock()
		f.wake()
	}
}

// wake brings the next polls forward.
func (f *follower) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (f *follower) run() {
	for woken := false; f.life.Err() == nil; {
		state, changed := f.engine.board.State()
		f.expire(state.Proposals)
		var next <-chan time.Time
		if wait := f.pollDue(woken); len(state.Proposals)+len(state.Ended) > 0 {
			next = time.After(wait)
		}
		woken = false
		select {
		case <-f.woken:
			woken = true
		case <-changed:
		case <-next:
		case <-f.life.Done():
		}
	}
}

func (f *follower) expire(proposals []*api.Proposal) {
	for _, p := range proposals {
		if clock.Age(p.Made) >= proposalLife {
			f.engine.endUnlessWritten(p, fmt.Sprintf("it has waited for %.0f minutes, and has expired", proposalLife.Minutes()))
		}
	}
	f.engine.board.ForgetOldEndings()
}

// pollDue polls the workspaces whose time has come, and returns the time until the next.
func (f *follower) pollDue(woken bool) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	watched := f.watchedProposals()
	for root, w := range f.workspaces {
		if watched[root] == nil {
			w.interrupt()
			delete(f.workspaces, root)
		}
	}
	wait := expiryInterval
	for root, proposals := range watched {
		w := f.workspaces[root]
		if w == nil {
			w = &followed{interrupt: func() {}}
			f.workspaces[root] = w
		}
		if woken {
			w.dueBy(w.polled.Add(busyBackoff * w.cost()))
		}
		if !time.Now().Before(w.due) && f.life.Err() == nil {
			f.poll(w, proposals)
		}
		wait = min(wait, time.Until(w.due))
	}
	return wait
}

// watchedProposals returns the proposals that some editor sees, by root. f.mu is held.
func (f *follower) watchedProposals() map[fspath.Abs][]*api.Proposal {
	var folders []fspath.Abs
	for watcher := range f.watchers {
		folders = append(folders, *watcher...)
	}
	state, _ := f.engine.board.State()
	byRoot := map[fspath.Abs][]*api.Proposal{}
	for _, p := range board.SeenFrom(state, folders).Proposals {
		byRoot[p.Root] = append(byRoot[p.Root], p)
	}
	return byRoot
}

func (w *followed) cost() time.Duration { return min(w.took[0], w.took[1]) }

func (w *followed) dueBy(latest time.Time) {
	if latest.Before(w.due) {
		w.due = latest
	}
}

func (w *followed) isBusy() bool { return w.recheck != nil && w.recheck.Err() == nil }

// poll compares each proposal with the disk, and starts one recheck, the newest proposal's first.
func (f *follower) poll(w *followed, proposals []*api.Proposal) {
	began := time.Now()
	disk := f.engine.newDiskView(&w.scanner)
	observations := map[string]observation{}
	expectsChange := time.Since(proposals[len(proposals)-1].Made) < writeTime
	for _, p := range slices.Backward(proposals) {
		_ = check.Recover(f.engine.log, func() error { // a panic is logged, and the next poll tries again
			now := w.observe(f.life, disk, p)
			if now.compared != p && f.life.Err() == nil {
				now.compared = f.compare(p, now)
			}
			observations[p.ID] = now
			if now.compared != nil && now.compared.Rechecking {
				expectsChange = true
				f.renew(w, now)
			}
			return nil
		})
	}
	if _, stays := observations[w.rechecking]; !stays {
		w.interrupt()
	}
	w.observations = observations
	w.polled = time.Now()
	w.took = [2]time.Duration{w.took[1], w.polled.Sub(began)}
	w.due = w.polled.Add(max(pollInterval, pauseAfter(w.cost(), expectsChange)))
}

func pauseAfter(cost time.Duration, expectsChange bool) time.Duration {
	if expectsChange {
		return busyBackoff * cost
	}
	return min(idleBackoff*cost, max(slowPoll, largeBackoff*cost))
}

// observe returns the last observation of a proposal if the disk is as it was. Otherwise a recheck of that proposal is in vain, and ends.
func (w *followed) observe(ctx context.Context, disk *diskView, p *api.Proposal) observation {
	now := observation{inputs: disk.inputs(ctx, p.Basis), unscanned: disk.unscanned(p), since: time.Now()}
	if last, known := w.observations[p.ID]; known && last.inputs.Equal(now.inputs) && slices.Equal(last.unscanned, now.unscanned) {
		return last
	}
	if w.rechecking == p.ID {
		w.interrupt()
	}
	return now
}

// compare takes back a proposal's verdict if the disk has outdated it, and ends the proposal if it has been written.
// It returns the proposal as it is then, or nil.
func (f *follower) compare(p *api.Proposal, now observation) *api.Proposal {
	shown := f.engine.board
	switch left, err := f.engine.fit(p); {
	case isWritten(p, left, err):
		shown.End(p, "")
	case err != nil || !slices.EqualFunc(left, p.Changes, patch.Change.Equal) || !now.inputs.Equal(p.Basis.Inputs):
		shown.Outdate(p.ID)
	default:
		return p
	}
	return shown.Proposal(p.ID)
}

// renew refits a proposal and starts its recheck, once the disk rests and the recheck before has ended.
func (f *follower) renew(w *followed, now observation) {
	if time.Since(now.since) < typingPause || w.isBusy() {
		return
	}
	e := f.engine
	p := e.refit(now.compared.ID)
	if p == nil || !p.Rechecking {
		return
	}
	if p.Basis.Once {
		e.board.End(p, "its workspace has changed, and only its author can have it checked again")
		return
	}
	ctx, cancel := context.WithCancel(f.life)
	w.rechecking = p.ID
	w.recheck = ctx
	w.interrupt = cancel
	f.workers.Go(func() {
		defer cancel()
		_ = check.Recover(e.log, func() error { // a panic is logged
			e.recheck(ctx, p, now.inputs)
			return nil
		})
	})
}
