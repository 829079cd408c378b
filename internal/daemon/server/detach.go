package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/toolchain"
)

// Detach starts `executable daemon run` in a session of its own, and returns once a daemon listens. The caller must exit soon.
func Detach(ctx context.Context, catalog toolchain.Catalog, executable string, environ []string) error {
	dir, err := wire.OpenDir(config.RuntimeDir(environ))
	if err != nil {
		return err
	}
	log, err := OpenLog(dir.Path)
	if err != nil {
		return err
	}
	defer log.Close()
	before, err := log.file.Stat()
	if err != nil {
		return err
	}

	cmd := exec.Command(executable, "daemon", "run")
	cmd.Dir = "/"
	cmd.Env = daemonEnviron(catalog, environ, dir)
	cmd.Stderr = log.file
	hasExited, err := osutil.StartDaemon(cmd)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, wire.StartTimeout)
	defer cancel()
	for {
		// The exit is noted first, because a daemon also exits when it finds that another one listens.
		exited := hasExited()
		if dir.IsListening() {
			return nil
		}
		if exited {
			logged, _ := os.ReadFile(log.file.Name())
			logged = logged[min(int64(len(logged)), before.Size()):]
			return errors.New(cmp.Or(wire.LastError(logged), "it ended without a word"))
		}
		if clock.Sleep(ctx, wire.RetryInterval) != nil {
			return errors.Join(fmt.Errorf("it does not answer; see %s", log.file.Name()), cmd.Process.Kill())
		}
	}
}
