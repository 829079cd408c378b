package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
)

// Query describes the daemon of a runtime directory, and starts none. Without one the error is wire.ErrNotRunning.
func Query(ctx context.Context, runtimeDir fspath.Abs) (wire.Status, error) {
	dir, err := existingDir(runtimeDir)
	if err != nil {
		return wire.Status{}, err
	}
	conn, err := wire.Connect(ctx, dir, zerolog.Nop())
	if err != nil {
		return wire.Status{}, err
	}
	defer conn.Close()
	status, err := wire.Query.Call(ctx, conn, wire.None{})
	if errors.Is(err, wire.ErrLost) {
		err = wire.ErrNotRunning
	}
	return status, err
}

// Stop ends the daemon of a runtime directory, and returns once it and its checkers are gone.
// Without one the error is wire.ErrNotRunning.
func Stop(ctx context.Context, runtimeDir fspath.Abs) error {
	dir, err := existingDir(runtimeDir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.StartTimeout+wire.StopTimeout)
	defer cancel()
	lock, err := dir.Lock(ctx, wire.StartLock)
	if err != nil {
		return err
	}
	defer lock.Close()

	conn, err := wire.Connect(ctx, dir, zerolog.Nop())
	if errors.Is(err, wire.ErrNotRunning) {
		return cmp.Or(awaitExit(ctx, dir), err) // a daemon that has lost its socket is about to notice, and exit
	} else if err != nil {
		return err
	}
	_, err = stopDaemon(ctx, dir, conn)
	return err
}

// existingDir is wire.OpenDir for a caller that must not make the directory.
func existingDir(runtimeDir fspath.Abs) (wire.Dir, error) {
	if _, err := os.Lstat(runtimeDir.OS()); errors.Is(err, fs.ErrNotExist) {
		return wire.Dir{}, wire.ErrNotRunning
	}
	return wire.OpenDir(runtimeDir)
}

// stopDaemon ends the daemon behind conn, closes conn, and returns the daemon's proposals and finished runs.
// The caller holds the start lock.
func stopDaemon(ctx context.Context, dir wire.Dir, conn *wire.Conn) (api.State, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.StopTimeout)
	defer cancel()
	// A failed call only means that nothing is handed over. The lock tells whether the daemon has ended.
	var left api.State
	if proposals, err := wire.Stop.Call(ctx, conn, wire.None{}); err == nil {
		left.Proposals = proposals
	}
	if runs, err := wire.Results.Call(ctx, conn, wire.None{}); err == nil {
		left.Runs = runs
	}
	conn.Close()
	return left, awaitExit(ctx, dir)
}

func awaitExit(ctx context.Context, dir wire.Dir) error {
	lock, err := dir.Lock(ctx, wire.LifeLock)
	if err != nil {
		return fmt.Errorf("the daemon has not stopped: %w", err)
	}
	_ = dir.RemoveSocket() // if it crashed, its socket would make the watchers start another
	return lock.Close()
}
