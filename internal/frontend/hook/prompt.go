package hook

import (
	"context"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
)

// reportOpening starts the prompt by which Claude Code tells its model that a background task has ended.
const reportOpening = "<task-notification>"

// begin starts a turn. It checks nothing, but has the checkers started while the agent thinks.
func (r *run) begin(ctx context.Context) {
	e := r.event
	roots := r.agentRoots()
	dropped, err := r.turn.Begin(ctx, turn.Prompt{
		ID:           e.promptID(),
		Roots:        roots,
		IsReport:     strings.HasPrefix(strings.TrimSpace(e.Prompt), reportOpening),
		RepeatsBlock: e.continuesTurn(),
	})
	r.succeeded(ctx, err)
	if len(dropped) > 0 {
		r.notify("no stop has checked the changes to " + text.Listed(lists.Map(dropped, r.shown), summary.MaxNamed) +
			", and after a long pause or a change of branch they do not count as this turn's")
	}
	r.withdraw(ctx)
	for _, root := range roots {
		r.succeeded(ctx, r.beginTests(ctx, root, len(dropped) > 0))
		r.warm(root)
	}
	_ = r.turn.Prune() // the next prompt tries again
}

// agentRoots returns the workspaces of the agent's directories.
func (r *run) agentRoots() (roots []fspath.Abs) {
	for _, dir := range r.event.dirs {
		if root := r.judge.RootOf(dir, dir); root != "" {
			roots = append(roots, r.judge.Open(root).Root)
		}
	}
	return roots
}

// withdraw ends the session's proposals. No event tells of an edit that the person has refused.
func (r *run) withdraw(ctx context.Context) {
	if r.Withdraw != nil {
		r.Withdraw(ctx, r.author().ID)
	}
}
