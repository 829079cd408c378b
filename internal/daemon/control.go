package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"
)

// stopTimeout is how long a daemon may take to end.
const stopTimeout = 15 * time.Second

// Query describes the daemon of a runtime directory, and starts none. Without one the error is ErrNotRunning.
func Query(ctx context.Context, runtimeDir string) (Status, error) {
	at, err := findPlace(runtimeDir)
	if err != nil {
		return Status{}, err
	}
	l, err := open(ctx, at, zerolog.Nop())
	if err != nil {
		return Status{}, err
	}
	defer l.close()
	status, err := statusMethod.call(ctx, l, none{})
	if errors.Is(err, errLost) {
		err = ErrNotRunning
	}
	return status, err
}

// Stop ends the daemon of a runtime directory, and returns once it and its pyrights are gone. Without one the error is ErrNotRunning.
func Stop(ctx context.Context, runtimeDir string) error {
	at, err := findPlace(runtimeDir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout+stopTimeout)
	defer cancel()
	turn, err := at.lock(ctx, startLockName)
	if err != nil {
		return err
	}
	defer turn.Close()

	l, err := open(ctx, at, zerolog.Nop())
	if errors.Is(err, ErrNotRunning) {
		if stuck := awaitExit(ctx, at); stuck != nil { // one that has lost its socket is about to notice
			return stuck
		}
	} else if err == nil {
		_, err = retire(ctx, at, l)
	}
	return err
}

// retire ends the daemon behind l, closes l, and returns what the daemon held. The caller holds the start lock.
func retire(ctx context.Context, at place, l *link) (estate, error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	var left estate
	left.proposals, _ = stopMethod.call(ctx, l, none{})  // the lock tells whether it has ended
	left.results, _ = resultsMethod.call(ctx, l, none{}) // an older build may lack the method
	l.close()
	return left, awaitExit(ctx, at)
}

func awaitExit(ctx context.Context, at place) error {
	lock, err := at.lock(ctx, lifeLockName)
	if err != nil {
		return fmt.Errorf("the daemon has not stopped: %w", err)
	}
	_ = at.removeSocket() // that of a crashed daemon would have watchers start another
	return lock.Close()
}
