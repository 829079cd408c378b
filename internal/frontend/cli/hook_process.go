package cli

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
)

// The hidden flags with which a hook runs itself.
const (
	workerFlag = "worker"
	warmFlag   = "warm"
)

const (
	// workerGrace is how long a worker has to clean up after a signal.
	workerGrace = 5 * time.Second
	// daemonWait bounds a hook's wait for the daemon's socket.
	daemonWait = 2 * time.Second
)

// superviseHook leaves the work to a second process. Go ends with status 2 on a panic in any goroutine and on a fatal error,
// which no recover can prevent, and a client takes that status as an order to block the agent.
func (a *app) superviseHook(ctx context.Context, input []byte) error {
	return interruptible(ctx, func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, a.Executable, append(slices.Clone(a.Args), "--"+workerFlag)...)
		cmd.Env = a.Environ
		cmd.Stdin = bytes.NewReader(input)
		cmd.Stderr = a.Stderr
		cmd.Cancel = func() error { return cmd.Process.Signal(osutil.SignalTerminate) }
		cmd.WaitDelay = workerGrace
		answer, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("the hook's check failed (%w), and nothing was checked", err)
		}
		_, err = a.Stdout.Write(answer)
		return err
	})
}

// withdraw ends an author's proposals. After a failure they only last until they expire.
func withdraw(ctx context.Context, service api.Service, author string) {
	ctx, cancel := context.WithTimeout(ctx, daemonWait)
	defer cancel()
	_ = service.Withdraw(ctx, author)
}

// startWarming has a project's checkers started in the daemon, and does not wait for it.
// The daemon drops the request of a caller that has gone, so a process that outlives the hook sends it.
// A failure only makes the next check slower.
func (a *app) startWarming(ctx context.Context, service api.Service, root fspath.Abs) {
	target := api.Target{Caller: api.NewCaller(root, a.Environ), Root: root.OS()}
	if a.noDaemon || !a.Core.IsProject(target) {
		return
	}
	reaching, cancel := context.WithTimeout(ctx, daemonWait)
	defer cancel()
	_, _ = service.Proposal(reaching, "") // any call starts the daemon, and this is the cheapest

	cmd := exec.CommandContext(context.WithoutCancel(ctx), a.Executable, "hook", "--"+warmFlag, root.OS())
	cmd.Dir = "/"
	cmd.Env = a.Environ
	if _, err := osutil.StartDaemon(cmd); err == nil {
		_ = cmd.Process.Release()
	}
}

// warm is the process that startWarming leaves.
func (a *app) warm(ctx context.Context, root fspath.Abs) error {
	ctx, cancel := context.WithTimeout(ctx, a.settings.RequestTimeout())
	defer cancel()
	if _, err := client.Query(ctx, config.RuntimeDir(a.Environ)); err != nil {
		return err
	}
	shared := a.newBackgroundClient()
	defer shared.Close()
	return shared.Warm(ctx, api.Target{Caller: api.NewCaller(root, a.Environ), Root: root.OS()})
}
