// Package clock waits for time to pass, and measures how much has.
package clock

import (
	"context"
	"time"
)

// Sleep waits for the given time. If ctx ends first, it returns the cause at once.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Age is time.Since by the wall clock. The monotonic one stands still while a laptop sleeps.
func Age(moment time.Time) time.Duration { return time.Since(moment.Round(0)) }
