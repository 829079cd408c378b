package turn

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"shadowlens/internal/base/osutil"
)

const (
	// endFile exists while the agent is at rest, so that what changes is a person's work. It lists the changes left unjudged.
	endFile = "end.json"
	// blockKey is claimed by the one stop that blocks in a turn.
	blockKey = "block"
	// maxUnfinished is how many stops may fail at the same changes. Those could be too large ever to be checked in time.
	maxUnfinished = 3
)

// Check says how far a stop got.
type Check int

// The ways in which a stop's check can end.
const (
	// Skipped is for a turn that was broken off.
	Skipped Check = iota
	// Unfinished is for a check that another try might finish.
	Unfinished
	Finished
)

// Stop is what a stop made of a comparison.
type Stop struct {
	Check Check
	// IsBroken says that the changes have introduced problems, and Blocks that the agent is sent back to them.
	IsBroken, Blocks bool
	// HasSubagents says that other agents of the session are still at work.
	HasSubagents bool
	// HasSuppressions says that the changes have added some.
	HasSuppressions bool
	Tests           Tests
}

// Block reports whether this is the turn's first block.
func (t *Turn) Block(ctx context.Context) (bool, error) { return t.Claim(ctx, blockKey) }

// IsBlocked reports whether the turn's last stop has blocked.
func (t *Turn) IsBlocked() bool { return osutil.Exists(t.path(claimKind, blockKey)) }

// End notes a stop. If that has judged the comparison, the files as they were compared become the turn's start:
// at once or, after a block, when the turn is over. What was written during the check is thus left for the next stop.
func (t *Turn) End(ctx context.Context, c Comparison, stop Stop) error {
	session := t.Session()
	isClean := stop.Check == Finished && !stop.IsBroken && !stop.HasSuppressions
	ended := ending{Session: session, At: time.Now(), IsClean: isClean, Tests: stop.Tests}
	switch stop.Check {
	case Finished:
		session.Unfinished = 0
	case Unfinished:
		session.Unfinished++
	case Skipped:
		ended.Tests.Broken = t.lastEnding(session).Tests.Broken // nothing has shown that they pass again
	}
	isJudged := stop.Check == Finished || stop.Check == Unfinished && session.Unfinished >= maxUnfinished
	// What a subagent has broken may be half of its work, so the stop after its report judges that again.
	mayBeHalfDone := stop.IsBroken && stop.HasSubagents
	moves := isJudged && !mayBeHalfDone
	// A client that gives its prompts ids goes on after a block without any event. The others submit the block as a prompt.
	goesOn := stop.HasSubagents || stop.Blocks && session.Prompt != ""

	unjudged := c.Changes
	if moves {
		unjudged = nil
		session.Unfinished = 0
	}
	if moves && !stop.Blocks {
		session.Began = time.Now()
		session.IsInherited = false
	}
	if !stop.Blocks && (moves || t.hasJudged()) {
		session.Moved = time.Now()
	}
	return t.withLock(ctx, func() error {
		seen, err := t.packAll(ctx, c.seen)
		if err == nil {
			err = t.saveEnding(ended, seen)
		}
		if moves {
			err = errors.Join(err, t.saveJudged(seen))
		}
		if !stop.Blocks {
			err = errors.Join(err, t.advance(), t.forgetEvents())
		}
		if !goesOn && (moves || !c.IsPartial) {
			err = errors.Join(err, writeJSON(t.dir.Child(endFile), unjudged))
		}
		return errors.Join(err, t.saveSession(session))
	})
}

func (t *Turn) saveJudged(states []state) (err error) {
	for _, s := range states {
		err = errors.Join(err, writeGob(t.path(judgedKind, s.Root.OS()), s))
	}
	return err
}

// advance makes what a stop has judged the turn's start.
func (t *Turn) advance() (err error) {
	for _, file := range list(t.dir, judgedKind) {
		start := t.dir.Child(startKind + strings.TrimPrefix(file.Base(), judgedKind))
		if renameErr := os.Rename(file.OS(), start.OS()); !osutil.IsMissing(renameErr) { // another hook may have been first
			err = errors.Join(err, renameErr)
		}
	}
	return err
}

// hasJudged reports whether advance would move the turn's start.
func (t *Turn) hasJudged() bool { return len(list(t.dir, judgedKind)) > 0 }

// resume notes that the agent is at work.
func (t *Turn) resume() error {
	now := time.Now()
	return errors.Join(t.remove(endFile), t.ensureSession(), os.Chtimes(t.dir.OS(), now, now))
}
