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
	// lookInterval is the least time between two looks at a workspace. Polling works on every file system,
	// and takes none of the watches that the person's editor needs.
	lookInterval = 400 * time.Millisecond
	// After a look the next waits this many times as long as that one took: when nothing is expected,
	// when that would be over slowLook, and when a change is expected.
	idleBackoff, largeBackoff, busyBackoff = 100, 25, 4
	slowLook                               = 3 * time.Second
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
	// hurried has a token after a save or a request, or when a watcher has come or gone.
	hurried chan struct{}

	mu sync.Mutex // guards the rest, and is held for a whole look
	// watchers holds the folders of each editor.
	watchers   map[*[]fspath.Abs]bool
	workspaces map[fspath.Abs]*followed
}

// followed is a watched workspace that has proposals.
type followed struct {
	scanner vfs.Scanner
	// looked is when the latest look ended, and took how long the last two took. The first reads every file.
	looked time.Time
	took   [2]time.Duration
	// due is when to look again.
	due time.Time
	// sights is keyed by the proposal's id.
	sights map[string]sight
	// rechecking is the proposal of the latest recheck. That has ended once recheck has, and interrupt ends it.
	rechecking string
	recheck    context.Context
	interrupt  context.CancelFunc
}

// sight is the disk as it bears on one proposal.
type sight struct {
	inputs    api.Inputs
	unscanned []osutil.Stamp
	// since is when it was first seen so.
	since time.Time
	// judged is the version of the proposal that was last compared with it.
	judged *api.Proposal
}

// newFollower returns a follower that must be closed.
func newFollower(e *engine) *follower {
	f := &follower{engine: e, hurried: make(chan struct{}, 1), watchers: map[*[]fspath.Abs]bool{}, workspaces: map[fspath.Abs]*followed{}}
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
// It looks at them first, so that the editor is never shown a verdict that went out of date while nobody watched.
func (f *follower) watch(folders []fspath.Abs) (unwatch func()) {
	f.mu.Lock()
	f.watchers[&folders] = true
	f.mu.Unlock()
	f.lookAtDue(false)
	f.hurry()
	return func() {
		f.mu.Lock()
		delete(f.watchers, &folders)
		f.mu.Unlock()
		f.hurry()
	}
}

// hurry brings the next looks forward.
func (f *follower) hurry() {
	select {
	case f.hurried <- struct{}{}:
	default:
	}
}

func (f *follower) run() {
	for hurried := false; f.life.Err() == nil; {
		state, changed := f.engine.board.State()
		f.expire(state.Proposals)
		var next <-chan time.Time
		if wait := f.lookAtDue(hurried); len(state.Proposals)+len(state.Ended) > 0 {
			next = time.After(wait)
		}
		hurried = false
		select {
		case <-f.hurried:
			hurried = true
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

// lookAtDue looks at the workspaces whose time has come, and returns the time until the next.
func (f *follower) lookAtDue(hurried bool) time.Duration {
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
		if hurried {
			w.dueBy(w.looked.Add(busyBackoff * w.cost()))
		}
		if !time.Now().Before(w.due) && f.life.Err() == nil {
			f.look(w, proposals)
		}
		wait = min(wait, time.Until(w.due))
	}
	return wait
}

// watchedProposals groups them by root. f.mu is held.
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

// look compares each proposal with the disk, and starts one recheck, the newest proposal's first.
func (f *follower) look(w *followed, proposals []*api.Proposal) {
	began := time.Now()
	disk := f.engine.newSurvey(&w.scanner)
	sights := map[string]sight{}
	expectsChange := time.Since(proposals[len(proposals)-1].Made) < writeTime
	for _, p := range slices.Backward(proposals) {
		_ = check.Recover(f.engine.log, func() error { // a panic is logged, and the next look tries again
			now := w.see(f.life, disk, p)
			if now.judged != p && f.life.Err() == nil {
				now.judged = f.judge(p, now)
			}
			sights[p.ID] = now
			if now.judged != nil && now.judged.Rechecking {
				expectsChange = true
				f.renew(w, now)
			}
			return nil
		})
	}
	if _, stays := sights[w.rechecking]; !stays {
		w.interrupt()
	}
	w.sights = sights
	w.looked = time.Now()
	w.took = [2]time.Duration{w.took[1], w.looked.Sub(began)}
	w.due = w.looked.Add(max(lookInterval, pauseAfter(w.cost(), expectsChange)))
}

func pauseAfter(cost time.Duration, expectsChange bool) time.Duration {
	if expectsChange {
		return busyBackoff * cost
	}
	return min(idleBackoff*cost, max(slowLook, largeBackoff*cost))
}

// see returns the last sight of a proposal if the disk is as it was. Otherwise a recheck of that proposal is in vain, and ends.
func (w *followed) see(ctx context.Context, disk *survey, p *api.Proposal) sight {
	now := sight{inputs: disk.inputs(ctx, p.Basis), unscanned: disk.unscanned(p), since: time.Now()}
	if last, known := w.sights[p.ID]; known && last.inputs.Equal(now.inputs) && slices.Equal(last.unscanned, now.unscanned) {
		return last
	}
	if w.rechecking == p.ID {
		w.interrupt()
	}
	return now
}

// judge takes back a proposal's verdict if the disk has outdated it, and ends the proposal if it has been written.
// It returns the proposal as it is then, or nil.
func (f *follower) judge(p *api.Proposal, now sight) *api.Proposal {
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
func (f *follower) renew(w *followed, now sight) {
	if time.Since(now.since) < typingPause || w.isBusy() {
		return
	}
	e := f.engine
	p := e.refit(now.judged.ID)
	if p == nil || !p.Rechecking {
		return
	}
	if p.Basis.Once {
		e.board.End(p, "its workspace has changed, and only its author can have it checked again")
		return
	}
	ctx, cancel := context.WithCancel(f.life)
	w.rechecking = p.ID
	w.recheck, w.interrupt = ctx, cancel
	f.workers.Go(func() {
		defer cancel()
		_ = check.Recover(e.log, func() error { // a panic is logged
			e.recheck(ctx, p, now.inputs)
			return nil
		})
	})
}
