package engine

import "context"

// semaphore is a lock whose wait can be cancelled. It holds a token while somebody has it.
type semaphore chan struct{}

func (s semaphore) with(ctx context.Context, work func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
