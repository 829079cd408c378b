package hook

import (
	"context"

	"shadowlens/internal/api"
)

// blockKey is claimed by the one stop that blocks in a turn.
const blockKey = "block"

// stop checks all that the turn has changed, unless it has been blocked already or was broken off.
func (r *run) stop(ctx context.Context) {
	e := r.event
	if e.StopHookActive || e.LoopCount > 0 || e.Status == "aborted" || e.Status == "error" || r.turn.Claimed(blockKey) {
		_ = r.turn.Reset(ctx) // the next prompt does so too
		return
	}
	changes, err := r.turn.Changes(ctx)
	r.succeeded(ctx, err)
	r.checkApplied(ctx, changes, api.ImportBound) // a turn's end has the last word
	if r.count == 0 {
		return
	}
	first, err := r.turn.Claim(context.WithoutCancel(ctx), blockKey)
	if !r.succeeded(ctx, err) || !first {
		r.count = 0 // a block that is not on record could repeat for ever
	}
}
