package server

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/engine/board"
	"shadowlens/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestIdlenessCountsFromTheLastClientOrProposal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, clients := board.New(), make(chan int)
		defer b.Close()
		var work sync.WaitGroup
		defer work.Wait()
		start := time.Now()
		work.Go(func() {
			clients <- 1
			time.Sleep(time.Hour)
			b.Publish(&api.Proposal{ID: "p", Made: time.Now()})
			clients <- 0
			time.Sleep(20 * time.Minute)
			b.Dismiss("p")
		})
		if err := awaitIdle(t.Context(), b.State, clients, defaultIdleLife); !errors.Is(err, errIdle) || time.Since(start) != 95*time.Minute {
			t.Errorf("ended with %v after %v", err, time.Since(start))
		}
	})
}

func TestTheLogKeepsItsSizeAndOnePredecessor(t *testing.T) {
	dir := fspath.FromOS(testenv.TempDir(t)).Child("run")
	log, err := OpenLog(dir)
	testenv.Must(t, err)
	defer log.Close()
	for _, letter := range []string{"a", "b", "c"} {
		_, err := log.Write([]byte(strings.Repeat(letter, maxLog-1)))
		testenv.Must(t, err)
	}
	for suffix, letter := range map[string]string{"": "c", ".1": "b"} {
		if text, _ := os.ReadFile(wire.LogPath(dir).OS() + suffix); string(text) != strings.Repeat(letter, maxLog-1) {
			t.Errorf("daemon.log%s has %d bytes that start %.3q", suffix, len(text), text)
		}
	}
}

func TestTheDaemonInheritsNoLimitOrSecret(t *testing.T) {
	got := daemonEnviron(app.New().Core.Catalog(), []string{
		"PATH=/bin", "HOME=/home/a", "LANG=C", "SHADOWLENS_UV=/opt/uv",
		"API_TOKEN=x", "SHADOWLENS_MAX_PATCH_BYTES=1", "VIRTUAL_ENV=/v", "NODE_OPTIONS=--inspect",
	}, wire.Dir{Path: "/run/a"})
	want := []string{
		"PATH=/bin", "SHADOWLENS_DATA_DIR=/home/a/.local/share/shadowlens", "SHADOWLENS_UNCONFINED=", "SHADOWLENS_UV=/opt/uv",
		"LANG=C", "HOME=/home/a", "SHADOWLENS_RUNTIME_DIR=/run/a",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
