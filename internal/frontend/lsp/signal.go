package lsp

import "context"

// signal wakes one goroutine. It has room for one wake, so those that the goroutine has not seen yet count as one.
type signal chan struct{}

func (s signal) wake() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns true after a wake, and false once ctx has ended.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
