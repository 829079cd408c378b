package turn

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// CleanLife is how long a turn with nothing to mend stays in view, unless a prompt follows sooner.
const CleanLife = 5 * time.Minute

// The kinds of file among the endings. A name is a kind and a turn's id.
const (
	endingKind    = "ending-"
	dismissalKind = "dismissal-"
)

// ending is a turn as its latest stop left it. It outlasts later turns, and the session.
type ending struct {
	Session Session
	At      time.Time
	// Starts are the roots at the turn's start, and Ends as the stop read them.
	Starts, Ends []state
	// IsClean says that the stop finished its check, and found neither breakage nor a suppression.
	IsClean bool
	Tests   Tests
}

// dismissal says that a person has seen what a turn had done by some time.
type dismissal struct {
	At time.Time
	// Starts are the roots as they were then, if the agent was still at work.
	Starts []state
}

// Tests is what a stop's tests have found.
type Tests struct {
	Broken []BrokenTest
	// Gaps say why a test may be broken though Broken lacks it.
	Gaps []string
}

// BrokenTest is a failure in a run of the tests of Dir.
type BrokenTest struct {
	api.TestFailure
	Dir fspath.Abs
}

func (t *Turn) endingFile(s Session) fspath.Abs { return t.endings.Child(endingKind + s.turnID()) }

func (t *Turn) dismissalFile(s Session) fspath.Abs {
	return t.endings.Child(dismissalKind + s.turnID())
}

// saveEnding must come before the turn's start moves. The caller holds the shared lock.
func (t *Turn) saveEnding(e ending, ends []state) error {
	e.Starts, _ = readStates(t.dir, startKind) // Compare has reported a damaged one
	e.Ends = ends
	return writeGob(t.endingFile(e.Session), e)
}

// readEndings returns the readable endings of all sessions, oldest first.
func (t *Turn) readEndings() (endings []ending) {
	for _, file := range list(t.endings, endingKind) {
		var e ending
		if readGob(file, &e) == nil {
			endings = append(endings, e)
		}
	}
	slices.SortFunc(endings, func(a, b ending) int { return a.At.Compare(b.At) })
	return endings
}

// lastEnding returns the zero value for a turn that has had no stop.
func (t *Turn) lastEnding(s Session) (e ending) {
	if readGob(t.endingFile(s), &e) != nil {
		return ending{}
	}
	return e
}

// dismissalOf returns the zero value for a turn that has not been dismissed.
func (t *Turn) dismissalOf(s Session) (d dismissal) {
	if readGob(t.dismissalFile(s), &d) != nil {
		return dismissal{}
	}
	return d
}

// isOver reports whether an ending has left the editors for good.
func (t *Turn) isOver(e ending) bool {
	age := time.Since(e.At)
	isSeen := t.dismissalOf(e.Session).At.After(e.At)
	return isSeen || age > maxEndingAge || e.IsClean && (age > CleanLife || t.hasPromptSince(e))
}

func (t *Turn) hasPromptSince(e ending) bool {
	var now Session
	return readJSON(t.sessionDir(e.Session.ID).Child(sessionFile), &now) && now.Prompted.After(e.At)
}

// MendTests takes the tests that pass again out of the turns of all sessions.
func (t *Turn) MendTests(ctx context.Context, passes func(BrokenTest) bool) error {
	return t.mendTests(ctx, func(_ Session, test BrokenTest) bool { return passes(test) })
}

func (t *Turn) mendTests(ctx context.Context, passes func(Session, BrokenTest) bool) error {
	return t.withLock(ctx, func() (err error) {
		for _, e := range t.readEndings() {
			all := len(e.Tests.Broken)
			e.Tests.Broken = slices.DeleteFunc(e.Tests.Broken, func(test BrokenTest) bool { return passes(e.Session, test) })
			if len(e.Tests.Broken) < all {
				err = errors.Join(err, writeGob(t.endingFile(e.Session), e))
			}
		}
		return err
	})
}

// endWithoutStop notes an ending for a turn that has had no stop. The files that were written after the time are a person's work.
func (t *Turn) endWithoutStop(ctx context.Context, e ending) error {
	c, _ := t.Compare(ctx) // whoever compares the ending meets the same fault
	later := map[fspath.Abs]Version{}
	for _, change := range c.Changes {
		if info, err := os.Stat(change.Path.OS()); err == nil && info.ModTime().After(e.At) {
			later[change.Path] = change.Before
		}
	}
	for i := range c.seen {
		c.seen[i].undo(later)
	}
	return t.withLock(ctx, func() error {
		seen, err := t.packAll(ctx, c.seen)
		if err != nil {
			return err
		}
		return t.saveEnding(e, seen)
	})
}
