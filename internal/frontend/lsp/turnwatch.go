package lsp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/frontend/turn"
)

const (
	// turnInterval is the least time between two polls of the turns.
	turnInterval = time.Second
	// activeBackoff takes the place of pollBackoff while some agent is at work, and restingBackoff while none is.
	activeBackoff  = 10
	restingBackoff = 30
	// fullCheckDelay is how long an agent must leave its files alone before its turn is checked in full.
	fullCheckDelay = 2 * time.Second
	// A check that could not finish is tried again after firstRetry, and then after twice as long each time.
	firstRetry   = 5 * time.Second
	longestRetry = 5 * time.Minute
)

// turnWatcher keeps the state's turns true. It belongs to one goroutine, and has one check under way at most.
type turnWatcher struct {
	*server
	viewer  *turn.Viewer
	watched map[string]*watchedTurn
	// pending delivers the result of the check under way, which is that of checked. It is nil without one.
	pending chan *turnResult
	checked *watchedTurn
}

// watchedTurn is what the watcher knows of a turn.
type watchedTurn struct {
	// now is from the latest look at the disk. result may be of an earlier one.
	now    *turnChanges
	result *turnResult
	tests  *locatedRun
	// retry is the pause after an unfinished check.
	retry time.Duration
	// cleanSince is zero unless the turn has ended, and has had nothing to mend since then.
	cleanSince time.Time
}

// watchTurns looks at the turns after a save, a change of the board or a check, and now and then.
func (s *server) watchTurns(ctx context.Context) {
	viewer := turn.NewViewer(turn.Options{RuntimeDir: s.RuntimeDir, Files: s.Files, Environ: s.Environ})
	w := &turnWatcher{server: s, viewer: viewer, watched: map[string]*watchedTurn{}}
	markSeen := sync.OnceFunc(func() { close(s.turnsSeen) })
	for ctx.Err() == nil {
		began := time.Now()
		s.withRecover("looking at the turns", func() { w.look(ctx) })
		markSeen()
		took := time.Since(began)
		_ = clock.Sleep(ctx, min(saveBackoff*took, turnInterval))
		select {
		case result := <-w.pending:
			w.receive(result)
		case <-s.turnsChanged:
		case <-time.After(max(turnInterval, w.pauseAfter(took))):
		case <-ctx.Done():
		}
	}
}

func (w *turnWatcher) pauseAfter(look time.Duration) time.Duration {
	for _, t := range w.watched {
		if t.now.IsActive {
			return activeBackoff * look
		}
	}
	return restingBackoff * look
}

// look compares every turn with the disk, and starts a check of the newest that needs one.
func (w *turnWatcher) look(ctx context.Context) {
	v := w.view()
	found, err := w.viewer.List(ctx, v.directories())
	if err != nil {
		w.Log.Debug().Err(err).Msg("some turns could not be read")
	}
	maps.DeleteFunc(w.watched, func(id string, _ *watchedTurn) bool {
		return !slices.ContainsFunc(found, func(t *turn.Shown) bool { return t.ID == id })
	})
	var shown []*shownTurn
	for _, source := range slices.Backward(found) {
		t := w.update(ctx, v, source)
		if t.needsCheck() && w.pending == nil {
			w.startCheck(ctx, t)
		}
		if t.isWorthShowing() {
			shown = append(shown, &shownTurn{
				Shown: source, turnResult: t.result, tests: t.tests,
				isChecking: t.isChecking(), hasChangedSinceStop: len(t.now.sinceStop) > 0,
			})
		}
	}
	slices.Reverse(shown)
	if ctx.Err() == nil && !slices.EqualFunc(v.turns, shown, (*shownTurn).looksLike) {
		w.change(func(state *state) { state.turns = shown })
	}
}

func (w *turnWatcher) update(ctx context.Context, v *view, source *turn.Shown) *watchedTurn {
	now := readChanges(ctx, source)
	t := w.watched[source.ID]
	if t == nil {
		t = &watchedTurn{result: w.newTurnCheck(now).result()}
		t.result.digest = ""
		w.watched[source.ID] = t
	}
	t.now = now
	if len(now.own) == 0 && t.result.digest != now.digest {
		t.result = w.newTurnCheck(now).result() // there is nothing to ask a checker
	}
	w.mendTests(ctx, v, now)
	t.tests = w.locateTests(source, t.tests)

	switch {
	case source.IsActive || t.tests != nil || t.result.hasWork():
		t.cleanSince = time.Time{}
	case t.isChecking() || t.result.hasFailed && t.cleanSince.IsZero(): // it is not known to be clean
	case t.cleanSince.IsZero():
		t.cleanSince = time.Now()
	case time.Since(t.cleanSince) > turn.CleanLife: // until then an undo could bring the breakage back
		if err := source.Dismiss(ctx); err != nil {
			w.Log.Debug().Err(err).Msg("a mended turn could not be removed")
		}
	}
	return t
}

func (t *watchedTurn) isChecking() bool { return t.result.digest != t.now.digest || !t.result.isFull }

func (t *watchedTurn) needsCheck() bool {
	switch age := time.Since(t.result.made); {
	case t.result.digest != t.now.digest:
		return true
	case !t.result.isFull:
		return !t.now.IsActive || age > fullCheckDelay
	default:
		return t.result.isUnfinished && age > t.retry
	}
}

func (t *watchedTurn) isWorthShowing() bool {
	if t.now.HasNextPrompt && !t.cleanSince.IsZero() {
		return false
	}
	hasChanges := len(t.now.own) > 0 || !t.now.IsActive && t.now.HasChangedFiles()
	return hasChanges || t.tests != nil || len(t.now.doubts) > 0
}

// startCheck gives a working agent's latest edit a quick check first.
func (w *turnWatcher) startCheck(ctx context.Context, t *watchedTurn) {
	check := w.newTurnCheck(t.now)
	check.isFull = !t.now.IsActive || t.result.digest == t.now.digest
	earlier := t.result
	pending := make(chan *turnResult, 1)
	w.pending = pending
	w.checked = t
	w.tasks.Go(func() {
		result := earlier.afterPanic(check.digest)
		w.withRecover("checking a turn", func() {
			check.run(ctx, earlier)
			result = check.result()
		})
		pending <- result
	})
}

func (w *turnWatcher) receive(result *turnResult) {
	t := w.checked
	w.pending = nil
	isRetry := t.result.isUnfinished && t.result.digest == result.digest
	t.result = result
	if isRetry {
		t.retry = min(2*t.retry, longestRetry)
	} else {
		t.retry = firstRetry
	}
}
