package hook

import (
	"context"
)

// begin starts a turn. It checks nothing, but has the checkers started while the agent thinks.
func (r *run) begin(ctx context.Context) {
	if !r.succeeded(ctx, r.turn.Reset(ctx)) {
		return
	}
	for _, dir := range r.event.dirs {
		if root := r.rootOf(dir, dir); root != "" {
			r.succeeded(ctx, r.turn.RecordRoot(ctx, r.workspace(root).Root, nil))
			r.warm(root)
		}
	}
	_ = r.turn.Prune() // the next prompt tries again
}
