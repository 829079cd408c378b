package turn

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
)

const (
	// maxPause is how long changes that no stop has judged stay the agent's. After that, most are likely to be a person's.
	maxPause = 12 * time.Hour
	// maxEarlierRoots bounds the roots of earlier turns that a prompt records again. Each costs a scan.
	maxEarlierRoots = 4
)

// Prompt is a message to the agent.
type Prompt struct {
	// ID is the client's id for the turn, or "". A message in mid-turn repeats it.
	ID string
	// Roots are the workspaces in which the agent is.
	Roots []fspath.Abs
	// IsReport says that a background task has sent it, and not a person.
	IsReport bool
	// RepeatsBlock says that it holds the text of a block, which some clients submit as a message.
	RepeatsBlock bool
}

// Begin sets the turn's start for a prompt. What no stop has judged stays the turn's, unless a long pause or a change of branch
// has made it impossible to tell from other changes. dropped lists the files for which that is so.
func (t *Turn) Begin(ctx context.Context, p Prompt) (dropped []fspath.Abs, err error) {
	session, isKnown := t.readSession()
	isMidTurn := p.ID != "" && p.ID == session.Prompt
	hasLostRecord := p.IsReport && !isKnown
	if isMidTurn || hasLostRecord || p.RepeatsBlock && t.IsBlocked() {
		return nil, t.recordRoots(ctx, p.Roots)
	}
	session.Prompt = p.ID
	session.Prompted = time.Now()
	if !isKnown {
		return nil, t.restart(ctx, session, p.Roots, nil)
	}

	isStale := t.pause() > maxPause
	var unjudged []Change
	hasEnded := readJSON(t.dir.Child(endFile), &unjudged)
	if t.hasJudged() {
		session.Moved = session.Prompted
	}
	if err := t.withLock(ctx, t.advance); err != nil {
		return nil, err
	}
	switched := t.switchedCheckouts()
	isOutdated := isStale || len(switched) > 0
	// A subagent that reports may have been at work for hours, and may have merged its own branch.
	wasAwaited := p.IsReport && !hasEnded
	mayHaveWorked := p.IsReport || !hasEnded
	if wasAwaited || mayHaveWorked && !isOutdated {
		return nil, t.inherit(ctx, session, p.Roots)
	}
	if !hasEnded {
		comparison, _ := t.Compare(ctx) // what cannot be compared cannot be kept
		unjudged = comparison.Changes
	}

	var kept []Change
	if !isStale {
		kept = t.withoutCommitted(ctx, unjudged, switched)
	}
	return pathsOnlyIn(unjudged, kept), t.restart(ctx, session, p.Roots, kept)
}

// pause is the time since the session's last event.
func (t *Turn) pause() time.Duration {
	info, err := os.Stat(t.dir.OS())
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime())
}

func pathsOnlyIn(all, some []Change) (paths []fspath.Abs) {
	isInSome := map[fspath.Abs]bool{}
	for _, c := range some {
		isInSome[c.Path] = true
	}
	for _, c := range all {
		if !isInSome[c.Path] {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// inherit begins a turn from the start of the last one.
func (t *Turn) inherit(ctx context.Context, session Session, roots []fspath.Abs) error {
	session.IsInherited = true
	err := t.withLock(ctx, func() error { return errors.Join(t.forgetEvents(), t.saveSession(session)) })
	return errors.Join(err, t.recordRoots(ctx, roots))
}

func (t *Turn) recordRoots(ctx context.Context, roots []fspath.Abs) error {
	err := t.withLock(ctx, t.resume)
	for _, root := range roots {
		err = errors.Join(err, t.RecordRoot(ctx, root, nil))
	}
	return err
}

// restart takes the disk as the turn's start, with some changes undone.
func (t *Turn) restart(ctx context.Context, session Session, roots []fspath.Abs, unjudged []Change) error {
	former, _ := readStates(t.dir, startKind, standbyKind) // a damaged one is about to go
	session.Began = time.Now()
	session.Restarted = session.Began
	session.IsInherited = len(unjudged) > 0
	if !session.IsInherited {
		session.Moved = session.Began
	}
	err := t.withLock(ctx, func() error {
		return errors.Join(t.forgetEvents(), t.remove(startKind, standbyKind, judgedKind, endFile), t.saveSession(session))
	})
	if err != nil {
		return err
	}

	earlier := map[fspath.Abs]Version{}
	for _, c := range unjudged {
		earlier[c.Path] = c.Before
	}
	for _, root := range roots {
		err = errors.Join(err, t.withLock(ctx, func() error { return t.noteRoot(root) }), t.record(ctx, startKind, root, earlier))
	}
	for _, root := range lists.Union(lists.Map(unjudged, func(c Change) fspath.Abs { return c.Tree })) {
		if osutil.IsDir(root) {
			err = errors.Join(err, t.record(ctx, startKind, root, earlier))
		}
	}
	t.recordAgain(ctx, former, roots)
	return err
}

// recordAgain records the roots of earlier turns, since the agent may go back to them. One in another checkout only stands by
// until it does, since someone else may be at work there.
func (t *Turn) recordAgain(ctx context.Context, former []state, current []fspath.Abs) {
	former = slices.DeleteFunc(former, func(s state) bool { return slices.Contains(current, s.Root) || !osutil.IsDir(s.Root) })
	for _, s := range former[:min(len(former), maxEarlierRoots)] {
		kind := standbyKind
		if slices.ContainsFunc(current, func(root fspath.Abs) bool { return inOneCheckout(root, s.Root) }) {
			kind = startKind
		}
		_ = t.record(ctx, kind, s.Root, nil) // RecordRoot falls back on git
	}
}

func inOneCheckout(a, b fspath.Abs) bool {
	top, found := project.RepositoryTop(a)
	otherTop, _ := project.RepositoryTop(b)
	return found && top == otherTop
}
