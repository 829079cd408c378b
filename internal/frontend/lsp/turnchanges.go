package lsp

import (
	"context"
	"fmt"
	"slices"

	"shadowlens/internal/frontend/turn"
)

// turnChanges is how the disk stands against a turn at one moment. It is immutable.
type turnChanges struct {
	*turn.Shown
	// sinceStop is the part of sinceStart that came after the turn had ended. own leaves out the files that only that has changed.
	sinceStart, sinceStop, own []turn.Change
	// doubts say what weakens the comparison.
	doubts []string
	// isPartial says that the comparison has failed for some files.
	isPartial bool
	// digest differs whenever a check could give another answer.
	digest string
}

func readChanges(ctx context.Context, source *turn.Shown) *turnChanges {
	comparison, err := source.SinceStart(ctx)
	c := &turnChanges{Shown: source, sinceStart: comparison.Changes, own: comparison.Changes, isPartial: comparison.IsPartial}
	if err != nil {
		c.doubts = append(c.doubts, err.Error())
	}
	for _, fallback := range comparison.Fallbacks {
		if fallback.Fault != "" {
			c.doubts = append(c.doubts, fmt.Sprintf("the turn's start was not on record for %s, and %s", fallback.Root, fallback.Fault))
		}
	}
	c.digest = fmt.Sprintln(comparison.Digest(), c.doubts)
	if source.IsActive {
		return c
	}
	later, _ := source.SinceStop(ctx) // what cannot be compared stays the turn's
	if len(later.Changes) > 0 {
		c.sinceStop = later.Changes
		c.digest += later.Digest()
		c.own = slices.DeleteFunc(slices.Clone(c.own), func(change turn.Change) bool {
			after, isLater := turn.ChangeOf(c.sinceStop, change.Path)
			return isLater && after.Before.Equal(change.Before)
		})
	}
	return c
}
