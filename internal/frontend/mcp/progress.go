package mcp

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/frontend/summary"
)

const (
	// progressInterval is the least time between two notifications, and before the first: a quick call sends none.
	progressInterval = 250 * time.Millisecond
	// heartbeatInterval is the longest time between two notifications.
	// Clients give up on a silent call, and one step of a cold check can take minutes.
	heartbeatInterval = 10 * time.Second
)

// relayProgress returns a function that never blocks, and tells the client of the latest step that it was given.
// It is nil if the client asked for no progress. The second function stops the notifications, and waits for that.
func relayProgress(ctx context.Context, req *mcp.CallToolRequest, redact func(string) string) (func(api.Progress), func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return nil, func() {}
	}
	var latest atomic.Pointer[api.Progress]
	latest.Store(&api.Progress{Message: "Waiting to start"})

	ctx, cancel := context.WithCancel(ctx)
	var relay sync.WaitGroup
	relay.Go(func() {
		var sent api.Progress
		var sentAt time.Time
		// Each step counts from zero but the protocol's number must rise, so it counts notifications.
		for count := 1; clock.Sleep(ctx, progressInterval) == nil; {
			step := *latest.Load()
			if step == sent && time.Since(sentAt) < heartbeatInterval {
				continue
			}
			params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(count), Message: redact(summary.Step(step))}
			if req.Session.NotifyProgress(ctx, params) != nil {
				return
			}
			sent = step
			sentAt = time.Now()
			count++
		}
	})
	stop := func() {
		cancel()
		relay.Wait()
	}
	return func(step api.Progress) { latest.Store(&step) }, stop
}
