package hook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/turn"
)

// noteTime is for noting a stop in the turn's record, which must happen even if its check has used up the event's time.
const noteTime = 5 * time.Second

// stop checks all that the turn has changed. It blocks once, and tells the person of what is still broken after that.
func (r *run) stop(ctx context.Context) {
	if r.isRepeated(ctx) && r.turn.IsBlocked() {
		return
	}
	e := r.event
	r.withdraw(ctx)
	mayBlock := !e.StopHookActive && e.LoopCount == 0 && !r.turn.IsBlocked()
	for _, root := range r.agentRoots() {
		r.succeeded(ctx, r.turn.RecordRoot(ctx, root, nil))
	}
	comparison, err := r.turn.Compare(ctx)
	outcome := turn.Stop{HasSubagents: e.hasSubagents()}
	if e.Status != "aborted" && e.Status != "error" {
		r.succeeded(ctx, err)
		tested := r.startTests(ctx, comparison.Changes)
		outcome.Check, outcome.HasSuppressions = r.judgeTurn(ctx, comparison)
		r.awaitTests(ctx, tested, mayBlock || outcome.HasSubagents)
		outcome.IsBroken = r.count > 0
		outcome.Tests = r.tests
	} else if r.Tester != nil {
		outcome.Tests.Gaps = []string{"the tests did not run at the turn's end, since it was broken off"}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTime)
	defer cancel()
	if outcome.IsBroken && mayBlock {
		// A block that is not on record could repeat for ever.
		outcome.Blocks, err = r.turn.Block(ctx)
		if r.succeeded(ctx, err) && !outcome.Blocks {
			r.count = 0 // the hook is registered twice, and its other run answers
			r.notices = nil
			return
		}
	}
	if outcome.IsBroken && !outcome.Blocks {
		r.notices = slices.Insert(r.notices, 0, joined(r.list(turnLeaves, r.problems, r.count), joined(r.caveats...)))
		r.count = 0
	}
	r.help = append(r.help, r.caveats...)
	r.succeeded(ctx, r.turn.End(ctx, comparison, outcome))
}

// judgeTurn checks a turn's changes, and notes their problems, their suppressions and what weakens the comparison.
func (r *run) judgeTurn(ctx context.Context, comparison turn.Comparison) (check turn.Check, hasSuppressions bool) {
	verdict := r.judge.Applied(ctx, comparison.Changes, api.ImportBound) // a turn's end has the last word
	r.note(ctx, verdict)
	suppressions := verdict.Suppressions(r.event.dirs[0])
	hasSuppressions = len(suppressions) > 0
	if hasSuppressions {
		r.notices = append(r.notices, r.listSuppressions(suppressions))
	}
	r.explainStart(comparison, hasSuppressions)
	if comparison.IsPartial || verdict.IsUnfinished || ctx.Err() != nil {
		return turn.Unfinished, hasSuppressions
	}
	return turn.Finished, hasSuppressions
}

// explainStart says where the turn was compared with something other than the disk at its prompt.
func (r *run) explainStart(comparison turn.Comparison, hasSuppressions bool) {
	session := r.turn.Session()
	for _, fallback := range comparison.Fallbacks {
		unrecorded := fmt.Sprintf("the turn's start was not on record for %s", fallback.Root)
		caveat := unrecorded + ", so it was compared with git, and older uncommitted work may be included"
		switch {
		case fallback.Fault != "":
			r.gaps = append(r.gaps, unrecorded+", and "+fallback.Fault)
		case r.count > 0:
			r.caveats = append(r.caveats, r.line(opening+caveat))
		case hasSuppressions:
			r.notify(caveat)
		case session.Began.IsZero():
			r.notify(unrecorded + ", so only its uncommitted changes were checked")
		}
	}
	if session.IsInherited {
		r.caveats = append(r.caveats, opening+"this covers all that no earlier stop had checked, so it may include a person's edits")
	}
}
