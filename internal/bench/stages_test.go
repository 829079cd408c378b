package bench

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// thinkTime is an agent's pause between two calls.
const thinkTime = time.Second

var stageLine = regexp.MustCompile(`(?m)DBG (stage|checker) ended: (.+?) us=(\d+)$`)

// benchRun is an agent with a fresh daemon that logs the time in each stage.
type benchRun struct {
	*agent
	rig     *rig
	project *project
	// end stops both. It may be called again.
	end func()
}

func (r *rig) startRun(tb testing.TB, p *project) *benchRun {
	tb.Helper()
	cmd := r.command("/", "daemon", "run", "--log-level", "debug")
	testenv.Must(tb, cmd.Start())
	stop := sync.OnceFunc(func() {
		testenv.Must(tb, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // its status only repeats the signal
	})
	tb.Cleanup(stop)
	// An agent that came too soon would start a daemon of its own, which logs no stages.
	for deadline := time.Now().Add(time.Minute); r.command("/", "daemon", "status").Run() != nil || r.status(tb).PID != cmd.Process.Pid; {
		if time.Now().After(deadline) {
			tb.Fatal("the daemon does not answer")
		}
	}
	a := r.agent(tb, p.root)
	return &benchRun{agent: a, rig: r, project: p, end: func() { a.session.Close(); stop() }}
}

// call is one timed validation.
type call struct {
	edits  []edit
	impact *reply.Impact
	ms     float64
	// stages has the milliseconds in each stage, which add up to the call's, and in each checker, which run side by side.
	stages map[string]float64
}

// try validates edits as one patch, in the standard mode.
func (s *benchRun) try(tb testing.TB, edits ...edit) call {
	tb.Helper()
	var patch strings.Builder
	for _, e := range edits {
		patch.WriteString(diff(e.path, s.project.files[e.path], e.text))
	}
	logPath := wire.LogPath(fspath.FromOS(s.rig.runtimeDir)).OS()
	testenv.Must(tb, os.Truncate(logPath, 0))
	reply, took := s.validate(tb, patch.String())
	log, err := os.ReadFile(logPath)
	testenv.Must(tb, err)

	const outside = "outside-the-check" // transport, admission and the wait for the workspace
	c := call{edits: edits, impact: reply.Impact, ms: milliseconds(took), stages: map[string]float64{outside: milliseconds(took)}}
	lines := stageLine.FindAllStringSubmatch(string(log), -1)
	if len(lines) == 0 {
		tb.Fatalf("the daemon logged no stage:\n%s", log)
	}
	for _, line := range lines {
		microseconds, err := strconv.ParseFloat(line[3], 64)
		testenv.Must(tb, err)
		name := strings.ToLower(strings.ReplaceAll(line[2], " ", "-"))
		if line[1] == "stage" {
			c.stages[outside] -= microseconds / 1000
		} else {
			name = "all-of-" + name
		}
		c.stages[name] += microseconds / 1000
	}
	return c
}

// fillBaseline returns once the daemon has checked the whole workspace in the background.
func (s *benchRun) fillBaseline(tb testing.TB) {
	tb.Helper()
	logPath := wire.LogPath(fspath.FromOS(s.rig.runtimeDir)).OS()
	testenv.Must(tb, os.Truncate(logPath, 0))
	s.validate(tb, diff("probe.py", "", "x = 1\n"))
	for deadline := time.Now().Add(20 * time.Minute); ; time.Sleep(thinkTime / 4) {
		log, err := os.ReadFile(logPath)
		testenv.Must(tb, err)
		if strings.Contains(string(log), "the baseline is complete") {
			return
		} else if strings.Contains(string(log), "the baseline could not be completed") || time.Now().After(deadline) {
			tb.Fatalf("the baseline was not completed:\n%s", log)
		}
	}
}

// memory returns the resident megabytes of the daemon, and of its pyright.
func (s *benchRun) memory(tb testing.TB) (own, pyright float64) {
	tb.Helper()
	status := s.rig.status(tb)
	for _, backend := range status.Backends {
		if backend.PID != 0 {
			pyright += megabytes(tb, backend.PID)
		}
	}
	return megabytes(tb, status.PID), pyright
}

func medianTime(calls []call) float64 {
	return quantile(lists.Map(calls, func(c call) float64 { return c.ms }), 0.5)
}

func (c call) breakdown() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c.stages)) {
		parts = append(parts, fmt.Sprintf("%s=%.0f", name, c.stages[name]))
	}
	return strings.Join(parts, " ")
}
