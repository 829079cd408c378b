package turn

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/vfs"
)

// maxQuiet is how long after its last event a turn without a stop counts as under way. An interrupted agent sends none.
const maxQuiet = 30 * time.Minute

// Viewer finds the turns of all sessions, for an editor. It moves no turn's start.
// It is not safe for concurrent use, and neither are the comparisons of its turns.
type Viewer struct {
	options  Options
	scanners scanners
}

// NewViewer needs no session or settings in its options.
func NewViewer(options Options) *Viewer { return &Viewer{options: options, scanners: scanners{}} }

// Shown is a turn that is under way, or that has ended and may have left something to mend.
type Shown struct {
	ID      string
	Session Session
	// Root is the first of its roots that meets the viewer's directories.
	Root    fspath.Abs
	Started time.Time
	// Stopped is when it last had a stop, and Tests what that found. An active turn need not have had one.
	Stopped  time.Time
	Tests    Tests
	IsActive bool
	// HasNextPrompt says that the session has gone on to another turn.
	HasNextPrompt bool

	turn         *Turn
	starts, ends []state
}

// List returns the turns with a root in or above one of the directories, oldest first. With an error it has what could be read.
func (v *Viewer) List(ctx context.Context, dirs []fspath.Abs) ([]*Shown, error) {
	if !osutil.IsDir(v.options.RuntimeDir.Join(storePath)) {
		return nil, nil // no hook has run
	}
	store, err := Open(v.options)
	if err != nil {
		return nil, err
	}
	byID := map[string]*Shown{}
	for _, dir := range list(store.sessions, "") {
		shown, activeErr := v.active(ctx, store, dir, dirs)
		err = errors.Join(err, activeErr)
		if shown != nil {
			byID[shown.ID] = shown
		}
	}
	for _, e := range store.readEndings() {
		if store.isOver(e) {
			continue
		}
		if shown := cmp.Or(byID[e.Session.turnID()], v.show(store, e.Session, e.Starts, dirs)); shown != nil {
			shown.Stopped = e.At
			shown.Tests = e.Tests
			shown.ends = e.Ends
			shown.HasNextPrompt = !shown.IsActive && store.hasPromptSince(e)
			byID[shown.ID] = shown
		}
	}
	all := slices.SortedFunc(maps.Values(byID), func(a, b *Shown) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	maps.DeleteFunc(v.scanners, func(root fspath.Abs, _ *vfs.Scanner) bool {
		return !slices.ContainsFunc(all, func(s *Shown) bool { return anyCovers(s.starts, root) })
	})
	return all, err
}

// active returns a session's turn if that is under way. It gives an ending to one that has gone quiet.
func (v *Viewer) active(ctx context.Context, store *Turn, dir fspath.Abs, dirs []fspath.Abs) (*Shown, error) {
	var session Session
	if osutil.Exists(dir.Child(endFile)) || !readJSON(dir.Child(sessionFile), &session) {
		return nil, nil
	}
	starts, _ := readStates(dir, startKind) // the stop reports a damaged one
	shown := v.show(store, session, starts, dirs)
	if shown == nil {
		return nil, nil
	}
	pause := shown.turn.pause()
	if pause < maxQuiet {
		shown.IsActive = true
		return shown, nil
	}
	lastEvent := time.Now().Add(-pause)
	last := store.lastEnding(session)
	isNoted := last.At.After(lastEvent) || store.dismissalOf(session).At.After(lastEvent.Add(maxQuiet))
	if isNoted || pause > maxIdle {
		return nil, nil
	}
	return nil, shown.turn.endWithoutStop(ctx, ending{Session: session, At: lastEvent.Add(maxQuiet), Tests: last.Tests})
}

// show returns nil for a turn that meets none of the directories.
func (v *Viewer) show(store *Turn, session Session, starts []state, dirs []fspath.Abs) *Shown {
	met := slices.IndexFunc(starts, func(s state) bool {
		return slices.ContainsFunc(dirs, func(dir fspath.Abs) bool { return dir.Contains(s.Root) || s.Root.Contains(dir) })
	})
	if met < 0 {
		return nil
	}
	if session.Environ == nil {
		session.Environ = v.options.Environ
	}
	t := *store
	t.dir = t.sessionDir(session.ID)
	t.scanners = v.scanners
	t.options.Settings, _ = config.FromEnviron(session.Environ) // a check reports a fault in them

	starts = slices.Clone(starts)
	for _, dismissed := range t.dismissalOf(session).Starts {
		if i := slices.IndexFunc(starts, func(s state) bool { return s.Root == dismissed.Root }); i >= 0 {
			starts[i] = dismissed
		}
	}
	started := cmp.Or(session.Moved, starts[0].Made)
	return &Shown{ID: session.turnID(), Session: session, Root: starts[met].Root, Started: started, turn: &t, starts: starts}
}

// SinceStart compares the disk with the turn's start or, if the turn went on after it was dismissed, with the disk as it was then.
func (s *Shown) SinceStart(ctx context.Context) (Comparison, error) {
	return s.turn.compareAll(ctx, func() ([]state, error) { return s.starts, nil })
}

// SinceStop compares the disk with the files as the turn's last stop read them. Without a stop there are no changes.
func (s *Shown) SinceStop(ctx context.Context) (Comparison, error) {
	return s.turn.compareAll(ctx, func() ([]state, error) { return s.ends, nil })
}

// HasChangedFiles reports whether the turn's last stop read other files than its start has.
func (s *Shown) HasChangedFiles() bool {
	return s.ends != nil && !slices.EqualFunc(s.starts, s.ends, func(start, end state) bool { return start.Packs == end.Packs })
}

// MendTests takes the tests that pass again out of this turn.
func (s *Shown) MendTests(ctx context.Context, passes func(BrokenTest) bool) error {
	return s.turn.mendTests(ctx, func(of Session, test BrokenTest) bool { return of.turnID() == s.ID && passes(test) })
}

// Dismiss takes what the turn has done so far out of all editors. It may be called from any goroutine.
func (s *Shown) Dismiss(ctx context.Context) error {
	t := *s.turn
	t.scanners = nil
	var now Comparison
	if s.IsActive {
		now, _ = t.Compare(ctx) // a root that cannot be read keeps its start
	}
	return t.withLock(ctx, func() error {
		starts, err := t.packAll(ctx, now.seen)
		if err != nil {
			return err
		}
		return writeGob(t.dismissalFile(s.Session), dismissal{At: time.Now(), Starts: starts})
	})
}
