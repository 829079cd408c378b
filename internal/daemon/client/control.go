package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/daemon/wire"
)

// settleTime is how long a daemon may hold its lock without a socket, as it starts or ends, before it counts as stuck.
const settleTime = time.Second

// Query describes the daemon of a runtime directory, and starts none. Only if there is none is the error wire.ErrNotRunning.
func Query(ctx context.Context, runtimeDir fspath.Abs) (wire.Status, error) {
	dir, err := existingDir(runtimeDir)
	if err != nil {
		return wire.Status{}, err
	}
	status, err := askStatus(ctx, dir)
	if err == nil || !isLocked(ctx, dir) {
		return status, err
	}
	if errors.Is(err, wire.ErrNotRunning) {
		if status, err = askStatus(ctx, dir); err == nil { // It was starting.
			return status, nil
		}
	}
	daemon := "a daemon"
	if pid := osutil.Owner(dir.OwnerFile()); pid != 0 {
		daemon = fmt.Sprintf("the daemon (pid %d)", pid)
	}
	return wire.Status{}, fmt.Errorf("%s is running, but does not answer; `shadowlens daemon stop` ends it", daemon)
}

// isLocked reports whether a daemon lives, and is not just about to exit.
func isLocked(ctx context.Context, dir wire.Dir) bool {
	if !osutil.Exists(dir.Path.Child(wire.LifeLock)) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()
	lock, err := dir.Lock(ctx, wire.LifeLock)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, wire.ErrHeld)
}

func askStatus(ctx context.Context, dir wire.Dir) (wire.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.AnswerTimeout)
	defer cancel()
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

// Stop ends the daemon of a runtime directory, and returns once it and its checkers are gone. It kills one that does not end by itself.
// Without one the error is wire.ErrNotRunning.
func Stop(ctx context.Context, runtimeDir fspath.Abs) error {
	dir, err := existingDir(runtimeDir)
	if err != nil {
		return err
	}
	// The kill waits for no lock, since whoever holds the start lock may itself be waiting for this daemon.
	var hadToKill atomic.Bool
	killer := time.AfterFunc(wire.KillTimeout, func() {
		if pid := osutil.Owner(dir.OwnerFile()); pid != 0 {
			hadToKill.Store(true)
			osutil.Kill(pid)
		}
	})
	err = askToStop(ctx, dir)
	killer.Stop() // The start lock is free again, so the next owner may be a new daemon.
	if hadToKill.Load() && !isLocked(ctx, dir) {
		err = nil
	}
	if err == nil {
		_ = rundir.Sweep(dir.Path) // The next daemon tries again.
	}
	return err
}

func askToStop(ctx context.Context, dir wire.Dir) error {
	ctx, cancel := context.WithTimeout(ctx, wire.StartTimeout+wire.StopTimeout)
	defer cancel()
	lock, err := dir.Lock(ctx, wire.StartLock)
	if err != nil {
		return err
	}
	defer lock.Close()

	conn, err := wire.Connect(ctx, dir, zerolog.Nop())
	if err != nil {
		return cmp.Or(awaitExit(ctx, dir), err) // A daemon that has lost its socket is about to notice, and one that hangs to be killed.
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
