package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/server"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/testenv"
)

func TestAFrozenDaemonIsNamedAndThenStoppedWithItsFrozenChecker(t *testing.T) {
	t.Parallel()
	f := newToolFixture(t)
	defer f.expectNoTrace(f.listing())
	f.check(f.client(newer))
	frozen := f.status()
	f.must(errors.Join(syscall.Kill(-frozen.Backends[0].PID, syscall.SIGSTOP), syscall.Kill(frozen.PID, syscall.SIGSTOP)))

	expectNamed := func() {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := client.Query(ctx, f.dir().Path)
		if err == nil || errors.Is(err, wire.ErrNotRunning) || !strings.Contains(err.Error(), fmt.Sprint("pid ", frozen.PID)) {
			t.Errorf("its status is %v", err)
		}
	}
	expectNamed()
	socket := f.dir().Socket().OS()
	f.must(os.Rename(socket, socket+".away"))
	expectNamed()
	f.must(os.Rename(socket+".away", socket))

	f.must(client.Stop(t.Context(), f.dir().Path))
	f.await("the end of the daemon and its pyright", func() bool { return gone(frozen.PID) && gone(frozen.Backends[0].PID) })
	if _, err := client.Query(t.Context(), f.dir().Path); !errors.Is(err, wire.ErrNotRunning) || f.dir().HasSocket() {
		t.Errorf("after the stop, its status is %v", err)
	}
}

// stuckCore makes engines whose work does not end until release is closed.
type stuckCore struct {
	api.Core

	release chan struct{}
}

type stuckEngine struct {
	api.Engine

	release chan struct{}
}

func (c stuckCore) NewEngine(dir fspath.Abs, log zerolog.Logger) api.Engine {
	return stuckEngine{c.Core.NewEngine(dir, log), c.release}
}

func (e stuckEngine) Close() {
	e.Engine.Close()
	<-e.release
}

func TestADaemonEndsThoughItsWorkDoesNot(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t)
	f := newFixture(t)
	core := stuckCore{app.New().Core, make(chan struct{})}
	defer close(core.release)
	select {
	case <-f.serve(server.Options{Core: core, IdleLife: 50 * time.Millisecond}):
	case <-time.After(timeout):
		t.Fatal("it is still running")
	}
}
