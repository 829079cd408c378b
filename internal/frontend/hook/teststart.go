package hook

import (
	"context"
	"fmt"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
	"shadowlens/internal/trust"
	"shadowlens/internal/verify"
)

// maxUntested is how long changes that the tests have not judged stay the agent's.
const maxUntested = 12 * time.Hour

// beginTests notes all files at a prompt, and has their tests recorded while the agent works.
// hasDropped says that the prompt has given up older changes.
func (r *run) beginTests(ctx context.Context, root fspath.Abs, hasDropped bool) error {
	if r.Tester == nil || !r.mayHaveTests(root) {
		return nil
	}
	start, err := verify.OpenStart(r.Environ, root, r.event.session())
	if err != nil {
		return err
	}
	before, judgedAt := start.Load()
	switch {
	case before == nil, r.hasRestartedSince(judgedAt), hasDropped:
	case r.turn.Session().Restarted.Sub(before.Taken) > maxUntested:
		r.notify("the tests never judged an earlier turn, and after a long pause its changes do not count as this turn's")
	default:
		return start.Save(before, false)
	}
	now, err := start.Take(ctx)
	if err != nil {
		return err
	}
	if err := start.Save(now, false); err != nil {
		return err
	}
	// The last stop's run has recorded the state that it left.
	isNew := before == nil || len(start.Changed(before, now)) > 0
	if isNew && verify.MayRunUnasked(r.Environ, root) == nil {
		r.Tester.Record(ctx, verify.TurnRequest{Root: root, Session: r.event.session(), Dir: root, OnlyRecord: true})
	}
	start.Prune()
	return nil
}

// hasRestartedSince reports whether a new turn has begun since a verdict, whichever of the session's hooks has begun it.
func (r *run) hasRestartedSince(judgedAt time.Time) bool {
	return !judgedAt.IsZero() && r.turn.Session().Restarted.After(judgedAt)
}

// mayHaveTests spares a directory of another kind the copying of its files. One that a person has trusted is never spared.
func (r *run) mayHaveTests(root fspath.Abs) bool {
	return r.Files.LooksLikeProject(root) || trust.Check(r.Environ, root) == nil
}

// compareFiles returns a root's files at the turn's start and now. Where no prompt has noted them, the turn's own record must do.
func (r *run) compareFiles(ctx context.Context, root fspath.Abs, changes []turn.Change) (_ *testedRoot, err error) {
	t := &testedRoot{}
	if t.start, err = verify.OpenStart(r.Environ, root, r.event.session()); err != nil {
		return nil, err
	}
	if t.now, err = t.start.Take(ctx); err != nil {
		return nil, err
	}
	// A prompt notes only the agent's own roots, so another may still have the start of an earlier turn.
	if before, judgedAt := t.start.Load(); before != nil && !r.hasRestartedSince(judgedAt) {
		t.before = before
		return t, nil
	}
	r.addTestGap(fmt.Sprintf("no prompt noted the files of %s, so its tests were not compared across changes to templates or data", root))
	if t.before, err = t.start.Undo(t.now, changesUnder(root, changes)); err != nil {
		return nil, err
	}
	return t, t.start.Save(t.before, false)
}

func changesUnder(root fspath.Abs, changes []turn.Change) (inside []patch.Change) {
	for _, c := range changes {
		if rel, isInside := root.Rel(c.Path); isInside {
			inside = append(inside, c.As(rel))
		}
	}
	return inside
}

// explainTestStart says so if the tests were compared with older files than the checkers were.
func (r *run) explainTestStart(before *verify.Snapshot) {
	session := r.turn.Session()
	if !session.IsInherited && before.Taken.Before(session.Restarted) {
		r.caveats = append(r.caveats, opening+"the tests cover all that no earlier run had judged, so that may include a person's edits")
	}
}
