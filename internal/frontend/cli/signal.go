package cli

import (
	"context"
	"os"
	"os/signal"

	"shadowlens/internal/base/osutil"
)

// interruptible runs work that has something to clean up. The first signal cancels its context; a second ends the process.
// Outside it signals keep their usual effect, so that they also end a command that is blocked on its input.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	// Once SIGPIPE is caught, writing to a reader that has gone is an error instead of sudden death.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, osutil.SignalBrokenPipe)
	defer signal.Stop(brokenPipe)

	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{os.Interrupt, osutil.SignalTerminate, osutil.SignalHangUp} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	caught := make(chan os.Signal, 1)
	go func() {
		defer close(caught)
		defer signal.Stop(signals)
		select {
		case sig := <-signals:
			caught <- sig
			cancel()
		case <-ctx.Done():
		}
	}()

	err := work(ctx)
	cancel()
	if sig := <-caught; sig != nil {
		return &exit{status: exitSignalled + osutil.SignalNumber(sig)}
	}
	return err
}
