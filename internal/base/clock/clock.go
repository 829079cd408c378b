// Package clock waits for time to pass.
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
